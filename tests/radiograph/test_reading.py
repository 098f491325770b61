import struct
import zlib

import cv2
import imagecodecs
import numpy as np
import pytest
import tifffile
from PIL import Image, ImageOps

from tests.generated import film, read, save
from weld_mm.errors import UserError
from weld_mm.model_record import Preprocessing, Tiling
from weld_mm.radiograph.orientation import upright_pixels, upright_points
from weld_mm.radiograph.preparation import prepare
from weld_mm.radiograph.reading import read_headers, read_radiographs


@pytest.mark.parametrize("name", ["a.png", "a.tif", "colour.png", "lzw.tif"])
def test_twelve_bits_reach_the_model(tmp_path, name):
    pixels, path = film(bits=12), tmp_path / name
    if name == "colour.png":
        path.write_bytes(imagecodecs.png_encode(np.dstack([pixels] * 3)))
    elif name == "lzw.tif":
        tifffile.imwrite(path, pixels, compression="lzw")
    else:
        save(path, pixels)
    radiograph = read(path)
    assert np.array_equal(radiograph.pixels, pixels)
    assert len(np.unique(prepare(radiograph, Preprocessing(), Tiling()))) == len(np.unique(pixels)) > 1000


@pytest.mark.parametrize("suffix", ["png", "tif", "bmp"])
@pytest.mark.parametrize("mode", ["L", "RGB", "RGBA", "P"])
def test_colour_modes_agree(tmp_path, mode, suffix):
    picture = Image.fromarray(film())
    if mode == "P":
        picture = Image.fromarray(255 - film())
        picture.putpalette([255 - index for index in range(256) for _ in "rgb"])
    picture.convert(mode).save(tmp_path / f"a.{suffix}")
    prepared, expected = (
        prepare(read(path), Preprocessing(), Tiling())
        for path in (tmp_path / f"a.{suffix}", save(tmp_path / "b.png", film()))
    )
    np.testing.assert_allclose(prepared, expected, atol=1e-3)


@pytest.mark.parametrize("bits", [8, 16])
def test_white_is_zero_is_inverted_once(tmp_path, bits):
    tifffile.imwrite(tmp_path / "a.tif", ~film(bits=bits), photometric="miniswhite")
    assert np.array_equal(read(tmp_path / "a.tif").pixels, film(bits=bits))


def test_float_tiff_with_dead_pixels(tmp_path):
    pixels = film(bits=16).astype(np.float32) / 1e5
    pixels[3, 4] = np.nan
    tifffile.imwrite(tmp_path / "a.tif", pixels)
    result = read(tmp_path / "a.tif").pixels
    assert np.isfinite(result).all() and np.array_equal(result[4:], pixels[4:])


@pytest.mark.parametrize("options", [{}, {"planarconfig": "separate"}])
def test_three_pages_are_three_radiographs(tmp_path, options):
    pages = np.stack([film(seed) for seed in range(3)])
    tifffile.imwrite(tmp_path / "a.tif", pages, photometric="minisblack", **options)
    radiographs = list(read_radiographs(tmp_path / "a.tif"))
    assert [each.source.frame for each in radiographs] == [0, 1, 2]
    assert np.array_equal([each.pixels for each in radiographs], pages)


@pytest.mark.parametrize("suffix", ["png", "jpg", "tif", "bmp"])
@pytest.mark.parametrize("share", [0, 0.01, 0.6])
def test_a_truncated_image_is_named(tmp_path, suffix, share):
    path = save(tmp_path / f"cut.{suffix}", film())
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    with pytest.raises(UserError, match=f"cut.{suffix} cannot be read"):
        read(path)


def test_an_image_of_one_value_is_named(tmp_path):
    with pytest.raises(UserError, match=r"blank\.png is blank"):
        read(save(tmp_path / "blank.png", np.full((40, 40), 9, np.uint8)))


@pytest.mark.parametrize("suffix", ["png", "tif", "jpg"])
@pytest.mark.parametrize(("dpi", "size"), [(96, None), (72, None), (300, None), (630, 0.0403)])
def test_only_a_scanners_dpi_is_a_scale(tmp_path, suffix, dpi, size):
    scale = read(save(tmp_path / f"a.{suffix}", dpi=(dpi, dpi))).pixel_size
    assert (scale and round(scale.x, 4)) == size
    assert size is None or "630 dpi" in str(scale)


def test_a_scan_past_pillows_guard_is_read(tmp_path):
    pixels = np.zeros((4724, 22677), np.uint8)
    pixels[-1, -1] = 1
    (tmp_path / "scan.png").write_bytes(cv2.imencode(".png", pixels)[1].tobytes())
    assert read(tmp_path / "scan.png").pixels.shape == pixels.shape


def test_an_image_past_the_limit_is_refused_from_its_header(tmp_path):
    content = bytearray(save(tmp_path / "huge.png").read_bytes())
    content[16:24] = struct.pack(">II", 60_000, 60_000)
    content[29:33] = struct.pack(">I", zlib.crc32(content[12:29]))
    (tmp_path / "huge.png").write_bytes(content)
    with pytest.raises(UserError, match="limit is 400 megapixels"):
        read_headers(tmp_path / "huge.png")


@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_orientation_matches_pillows(tmp_path, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    path = save(tmp_path / "a.jpg", film(), exif=exif)
    radiograph = read(path)
    with Image.open(path) as picture:
        assert np.array_equal(radiograph.pixels, ImageOps.exif_transpose(picture))
    size = radiograph.header.width, radiograph.header.height
    assert size == radiograph.pixels.shape[::-1]

    marked = np.zeros((80, 120))
    marked[10, 30] = 1
    x, y = upright_points(np.array([[30.5, 10.5]]), orientation, size)[0]
    assert upright_pixels(marked, orientation)[int(y), int(x)] == 1
