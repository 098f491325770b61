import cv2
import numpy as np
import pytest

from tests.generated import film
from weld_mm.inspection.indications import Mark, film_of
from weld_mm.radiograph.image import FilmFacts, PixelSize
from weld_mm.radiograph.reading import radiograph_from_array

Y, X = np.mgrid[:900, :1200] + 0.5
RADIUS = 900
# Each pixel's place along a weld from its start, and its distance from the centre line.
WELDS = {
    "level": (X, Y - 450),
    "upright": (Y, X - 600),
    "diagonal": ((X - 150 + Y) / 2**0.5, (Y - X + 150) / 2**0.5),
    "arc": (RADIUS * (np.arctan2(X - 600, 1200 - Y) + np.arcsin(600 / RADIUS)), np.hypot(X - 600, Y - 1200) - RADIUS),
}


def measured(weld, voids, facts=None):
    """`voids` are depths from 0 to 1, or below 0 for something dense."""
    metal = (1 - (WELDS[weld][1] / 70) ** 2).clip(min=0) - 0.3 * sum(voids)
    pixels = 1000 + 1000 * cv2.GaussianBlur(metal, (0, 0), 0.8) + np.random.default_rng(0).normal(0, 15, metal.shape)
    boxes = [[X[v != 0].min() - 2, Y[v != 0].min() - 2, X[v != 0].max() + 2, Y[v != 0].max() + 2] for v in voids]
    radiograph = radiograph_from_array(pixels.astype(np.uint16), facts)
    return film_of(radiograph, [Mark("flaw", box, 0.9) for box in np.array(boxes).clip(0, [1200, 900] * 2)])


def pore(weld, place, diameter):
    along, across = WELDS[weld]
    return np.sqrt((1 - (np.hypot(along - place, across + 20) / (diameter / 2)) ** 2).clip(min=0))


@pytest.mark.parametrize("weld", WELDS)
def test_sizes_and_positions_follow_the_weld(weld):
    along, across = WELDS[weld]
    crack = ((np.abs(along - 550) < 250) & (np.abs(across) < 4)) * 1.0
    result = measured(weld, [crack, pore(weld, 200, 40)], FilmFacts(PixelSize(0.05, 0.05, "given", True)))
    line, round_one = result.indications
    assert (line.length, line.width) == (pytest.approx(25, rel=0.03), pytest.approx(0.4, abs=0.12))
    assert (round_one.length, round_one.width) == pytest.approx((2, 2), rel=0.12)
    assert list(map(result.position, result.indications)) == pytest.approx([27.5, 10], abs=0.6)
    assert result.unit == "mm" and not line.at_least and not result.doubts


def test_the_unit_the_edge_a_dense_inclusion_and_a_box_of_nothing():
    along, across = WELDS["level"]
    result = measured(
        "level",
        [((along < 200) & (np.abs(across) < 4)) * 1.0, -2 * pore("level", 600, 24), 1e-9 * pore("level", 900, 60)],
    )
    cut, dense, nothing = result.indications
    assert result.unit == "px" and cut.at_least and cut.length == pytest.approx(200, abs=4)
    assert dense.length == pytest.approx(24, rel=0.2) and nothing.length > 40


def test_unequal_pixels_at_the_detector():
    (found,) = (
        result := measured("level", [pore("level", 600, 40)], FilmFacts(PixelSize(0.1, 0.2, "file")))
    ).indications
    assert result.unit == "mm at the detector" and (found.length, found.width) == pytest.approx((8, 4), rel=0.12)


def unsuitable(kind):
    pixels = film(0, 600, 300)
    if kind == "blank":
        return np.random.default_rng(0).normal(128, 10, pixels.shape).astype(np.uint8)
    if kind == "saturated":
        return np.minimum(pixels, 150)
    coloured = np.dstack([pixels] * 3)
    coloured[100:200, 200:300] = (255, 0, 0)
    return coloured


@pytest.mark.parametrize(("kind", "named"), [("blank", "blank"), ("saturated", "saturated"), ("coloured", "colour")])
def test_an_unsuitable_image_is_doubted(kind, named):
    assert named in film_of(radiograph_from_array(unsuitable(kind)), []).doubts[0]


def test_a_tinted_scan_with_white_margins_is_not():
    pixels = np.pad(film(0, 600, 300), ((0, 0), (80, 80)), constant_values=255)
    tinted = (pixels[..., None] * np.array([0.8, 0.9, 1])).astype(np.uint8)
    assert not film_of(radiograph_from_array(tinted), []).doubts


def test_a_models_outline_is_measured_along_itself_and_again_after_a_review():
    outline = np.array([[20.0, 10], [26, 6], [86, 86], [80, 90]])
    radiograph, box = radiograph_from_array(film(height=100)), np.array([20.0, 6, 86, 90])
    (first,) = film_of(radiograph, [Mark("crack", box, 0.9, [outline])]).indications
    (again,) = film_of(radiograph, [Mark("crack", box, 0.9, [np.array(first.outline)])]).indications
    assert (first.length, first.width) == pytest.approx((100, 7.2), abs=2)
    assert (again.length, again.width) == pytest.approx((first.length, first.width), abs=2)
