import imagecodecs
import numpy as np
import pytest
from pydicom import uid
from pydicom.dataset import FileMetaDataset
from pydicom.encaps import encapsulate

from tests.generated import dicom, film, load, read, save_dicom
from weld_mm.data.records import Finding
from weld_mm.errors import UserError
from weld_mm.radiograph.image import FilmFacts, PixelSize
from weld_mm.radiograph.levels import scale_levels
from weld_mm.radiograph.polarity import Polarity
from weld_mm.radiograph.reading import read_radiographs

PIXELS = film(bits=12)
ENCODERS = {
    uid.JPEGLosslessSV1: lambda pixels: imagecodecs.jpeg8_encode(pixels, lossless=True, predictor=1, bitspersample=12),
    uid.JPEGLSLossless: imagecodecs.jpegls_encode,
    uid.JPEG2000Lossless: lambda pixels: imagecodecs.jpeg2k_encode(pixels, codecformat="j2k", bitspersample=12),
}


@pytest.mark.parametrize("syntax", [uid.RLELossless, *ENCODERS], ids=lambda syntax: syntax.keyword)
def test_compressed_twins(tmp_path, syntax):
    dataset = dicom(PIXELS)
    if syntax == uid.RLELossless:
        dataset.compress(syntax)
    else:
        dataset.file_meta.TransferSyntaxUID = syntax
        dataset.PixelData = encapsulate([bytes(ENCODERS[syntax](PIXELS))])
        dataset["PixelData"].VR = "OB"
    assert np.array_equal(read(save_dicom(tmp_path / "a.dcm", dataset)).pixels, PIXELS)


@pytest.mark.parametrize(
    ("photometric", "shape"), [("MONOCHROME1", None), ("MONOCHROME1", "INVERSE"), ("MONOCHROME2", "INVERSE")]
)
def test_inverted_exactly_once(tmp_path, photometric, shape):
    dataset = dicom(4095 - PIXELS, photometric, PresentationLUTShape=shape)
    assert np.array_equal(read(save_dicom(tmp_path / "a.dcm", dataset)).pixels, PIXELS)


def test_signed_and_rescaled_twins(tmp_path):
    signed = dicom(PIXELS.astype(np.int16) - 2048, RescaleSlope=1, RescaleIntercept=2048)
    doubled = dicom(PIXELS * 2, bits=16, RescaleSlope=0.5, RescaleIntercept=0)
    for dataset in (signed, doubled):
        assert np.array_equal(read(save_dicom(tmp_path / "a.dcm", dataset)).pixels, PIXELS)


def test_padding_does_not_set_the_levels(tmp_path):
    dataset = dicom(np.pad(PIXELS, 30, constant_values=65000), bits=16)
    dataset.add_new("PixelPaddingValue", "US", 65000)
    pixels = read(save_dicom(tmp_path / "a.dcm", dataset)).pixels
    assert np.array_equal(pixels[30:-30, 30:-30], PIXELS) and pixels.max() == PIXELS.max()
    np.testing.assert_allclose(scale_levels(pixels)[30:-30, 30:-30], scale_levels(PIXELS), atol=1)


def test_three_frames_are_not_rgb(tmp_path):
    frames = np.stack([film(seed, bits=12) for seed in range(3)])
    radiographs = read_radiographs(save_dicom(tmp_path / "a.dcm", dicom(frames)))
    assert np.array_equal([each.pixels for each in radiographs], frames)


def test_the_scale_and_its_source(tmp_path):
    path = save_dicom(tmp_path / "a.dcm", dicom(PIXELS, ImagerPixelSpacing=[0.1, 0.2]))
    assert str(read(path).pixel_size) == "0.2 wide, 0.1 high mm at the detector (ImagerPixelSpacing)"
    magnified = read(path, FilmFacts(magnification=2)).pixel_size
    assert (magnified.x, magnified.y, magnified.at_object) == (0.1, 0.05, True)
    assert read(path, FilmFacts(PixelSize(0.3, 0.3, "given"))).pixel_size.x == 0.3
    assert read(save_dicom(path, dicom(PIXELS))).pixel_size is None


def test_the_intensity_sign_gives_twins_one_polarity(tmp_path):
    plain = dicom(PIXELS, PixelIntensityRelationshipSign=1)
    inverted = dicom(4095 - PIXELS, "MONOCHROME1", PixelIntensityRelationshipSign=-1)
    for dataset in (plain, inverted):
        radiograph = read(save_dicom(tmp_path / "a.dcm", dataset))
        assert (radiograph.polarity, radiograph.polarity_source) == (Polarity.VOIDS_BRIGHT, "file")


def test_a_folder_from_an_archive(tmp_path):
    save_dicom(tmp_path / "IM0001", dicom(PIXELS))
    save_dicom(tmp_path / "1.2.840.99.7", dicom(PIXELS))
    bare = dicom(PIXELS)
    bare.file_meta = FileMetaDataset()
    bare.save_as(tmp_path / "no_preamble", implicit_vr=True, little_endian=True)
    for name, kind in (
        ("DICOMDIR", uid.MediaStorageDirectoryStorage),
        ("ps.dcm", uid.GrayscaleSoftcopyPresentationStateStorage),
    ):
        other = dicom(PIXELS, SOPClassUID=kind)
        del other.Rows, other.Columns, other.PixelData
        save_dicom(tmp_path / name, other)

    dataset = load(tmp_path)
    assert len(dataset.findings[Finding.NOT_IMAGES]) == 2 and not dataset.findings[Finding.UNREADABLE]
    assert [np.array_equal(read(each.source.path).pixels, PIXELS) for each in dataset.unlabelled] == [True] * 3


@pytest.mark.parametrize("length", [200, 400, 5000])
def test_a_truncated_file_is_an_error(tmp_path, length):
    path = save_dicom(tmp_path / "cut.dcm", dicom(PIXELS))
    path.write_bytes(path.read_bytes()[:length])
    with pytest.raises(UserError, match=r"cut\.dcm cannot be read"):
        read(path)


def test_a_deflated_twin(tmp_path):
    dataset = dicom(PIXELS)
    dataset.file_meta.TransferSyntaxUID = uid.DeflatedExplicitVRLittleEndian
    assert np.array_equal(read(save_dicom(tmp_path / "a.dcm", dataset)).pixels, PIXELS)


def test_a_file_cut_inside_its_pixels_is_refused(tmp_path):
    path = save_dicom(tmp_path / "a.dcm", dicom(PIXELS))
    path.write_bytes(path.read_bytes()[:-500])
    with pytest.raises(UserError, match="cannot be read"):
        read(path)
