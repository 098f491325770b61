import numpy as np
import pytest

from tests.generated import film, read, save
from weld_mm.model_record import Preprocessing, Tiling
from weld_mm.radiograph.conditioning import NEUTRAL, flatten, in_local_grains
from weld_mm.radiograph.image import FilmFacts, PixelSize
from weld_mm.radiograph.levels import scale_levels
from weld_mm.radiograph.polarity import Polarity
from weld_mm.radiograph.preparation import prepare, prepared_size
from weld_mm.radiograph.reading import read_radiographs
from weld_mm.radiograph.weld_line import find_weld_line

FLATTENED = Preprocessing(conditioning="flatten")
WIDE = film(width=700, height=200)


def test_eight_and_sixteen_bit_twins_agree(tmp_path):
    twins = [read(save(tmp_path / "a.png", pixels)) for pixels in (WIDE, WIDE.astype(np.uint16) * 257)]
    np.testing.assert_allclose(*(prepare(twin, FLATTENED, Tiling()) for twin in twins), atol=0.05)


def test_a_narrow_band_under_burnt_in_text_keeps_its_contrast():
    pixels = WIDE.astype(np.uint16) + 200
    pixels[:30, :400], pixels[150, 7] = 65535, 0
    levels = scale_levels(pixels)
    assert levels[100].mean() - levels[190].mean() > 180
    assert levels.max() < 1000


def test_the_darkest_pixels_are_not_clipped():
    pixels = WIDE.astype(np.uint16) + 5000
    pixels[100, :4] = (4900, 4000, 3000, 1000)
    voids = scale_levels(pixels)[100, :4]
    assert voids[0] < 0 and (np.diff(voids) < 0).all()


def test_flattening_removes_the_bead_and_keeps_a_pore():
    levels = scale_levels(film(width=700, height=400, bits=16))
    levels[195:205, 300:310] -= 60
    for channel in flatten(levels)[1:]:
        assert abs(channel[200].mean() - channel[380].mean()) < 32 * np.arcsinh(1), "under one grain"
        assert channel[198:202, 303:307].mean() < NEUTRAL - 45


def test_film_and_flat_panel_twins_agree_and_can_be_overridden(tmp_path):
    dark, bright = read(save(tmp_path / "film.png", WIDE)), read(save(tmp_path / "panel.png", ~WIDE))
    assert (dark.polarity, bright.polarity) == (Polarity.VOIDS_DARK, Polarity.VOIDS_BRIGHT)
    assert bright.polarity_source == "weld bead"
    np.testing.assert_allclose(*(prepare(twin, FLATTENED, Tiling()) for twin in (dark, bright)), atol=0.05)
    given = read(tmp_path / "panel.png", FilmFacts(polarity=Polarity.VOIDS_DARK))
    assert (given.polarity, given.polarity_source) == (Polarity.VOIDS_DARK, "given")


def test_a_tiles_dark_defect_is_not_taken_for_a_bead(tmp_path):
    assert read(save(tmp_path / "a.png", ~film(width=227, height=227))).polarity is Polarity.VOIDS_DARK


@pytest.mark.parametrize(
    ("size", "expected"), [((400, 200), (320, 160)), ((227, 227), (320, 320)), ((100, 60),) * 2, ((5000, 300),) * 2]
)
def test_only_images_near_the_input_size_are_resized(size, expected):
    assert prepared_size(*size, None, FLATTENED, Tiling()) == expected


@pytest.mark.parametrize(
    ("mm", "expected"),
    [
        ((0.05, 0.05), (1000, 400)),
        ((0.02, 0.02), (500, 200)),
        ((0.15, 0.15), (1500, 600)),
        ((9, 9), (2000, 800)),
        ((0.04, 0.06), (800, 480)),
    ],
)
def test_a_known_pixel_size_is_brought_into_range_and_made_square(mm, expected):
    ranged = Preprocessing(pixel_size_range=(0.04, 0.1))
    assert prepared_size(1000, 400, PixelSize(*mm, "given"), ranged, Tiling()) == expected


def test_local_grains_hardly_change_with_exposure_depth_or_a_margin():
    pixels = film(width=1600, height=400, bits=16).astype(np.float32)
    planes = np.array(in_local_grains(pixels), int)
    assert np.abs(in_local_grains(pixels / 300 + 40) - planes).max() <= 1
    with_margin = np.array(in_local_grains(np.pad(pixels, ((0, 0), (0, 960)), constant_values=65535)))
    assert np.abs(with_margin[:2, :, :1300] - planes[:2, :, :1300]).mean() < 1.5


def test_local_grains_even_out_a_noisier_half():
    pixels = np.random.default_rng(0).normal(size=(400, 1200)).astype(np.float32)
    pixels[:, 600:] *= 2.5
    fine = in_local_grains(pixels)[0]
    assert fine[:, 700:].std() == pytest.approx(fine[:, :500].std(), 0.1)


def test_the_weld_line_passes_lead_letters_by():
    pixels = np.roll(film(width=2000, height=400), 60, axis=0)
    pixels[20:70, 300:900] = 255
    line = find_weld_line(scale_levels(pixels))
    assert np.abs(line.points[:, 1] - 260).max() < 12 and 50 < line.width < 130


@pytest.mark.parametrize(
    ("pattern", "polarity"),
    [
        ("gdxray/*/images/*", "voids-dark"),
        ("gdxray_w0003/*.png", "voids-dark"),
        ("unlabelled/film_scans/*", "voids-dark"),
        ("yolo_strips/*.jpg", "voids-dark"),
        ("unlabelled/pipe_frames/*", "voids-bright"),
        ("diconde/*", "voids-bright"),
    ],
)
def test_polarity_of_real_radiographs(real_data, pattern, polarity):
    assert {each.polarity for path in real_data.glob(pattern) for each in read_radiographs(path)} == {polarity}
