from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.generated import film, read, save
from weld_mm.model_record import Preprocessing, Tiling
from weld_mm.radiograph.calls import Calls
from weld_mm.radiograph.geometry import box_areas, box_iou, intersect
from weld_mm.radiograph.stitching import stitch
from weld_mm.radiograph.tiling import detect, tile_starts, tile_windows

WINDOWS = tile_windows(832, 320, 320, 64)


def calls(*rows):
    table = np.array(rows, float).reshape(-1, 6)
    return Calls(table[:, :4], table[:, 4], table[:, 5].astype(int))


def as_tiles_see(boxes, windows):
    parts = (intersect(np.array(boxes, float), window) for window in windows)
    return [calls(*((*box, 0.9, 0) for box in part[box_areas(part) > 0])) for part in parts]


@given(st.integers(1, 6000), st.sampled_from([64, 320, 640]), st.integers(0, 32))
def test_tiles_cover_the_film_and_overlap(length, size, overlap):
    starts = tile_starts(length, size, overlap)
    assert starts[0] == 0 and starts[-1] == max(0, length - size)
    assert all(0 < after - before <= size - overlap for before, after in pairwise(starts))


@given(st.integers(0, 10**6), st.integers(100, 1500), st.integers(100, 900))
def test_tiling_then_stitching_gives_the_boxes_back(seed, width, height):
    rng = np.random.default_rng(seed)
    boxes = np.zeros((0, 4))
    for _ in range(30):
        size = np.minimum(np.exp(rng.uniform(1, 7, 2)), (width, height))
        corner = rng.uniform(0, (width, height) - size)
        box = np.array([[*corner, *(corner + size)]])
        if not box_iou(box, boxes).any():
            boxes = np.concatenate([boxes, box])
    windows = tile_windows(width, height, 320, 64)
    joined = stitch(as_tiles_see(boxes, windows), windows, [0]).boxes
    np.testing.assert_allclose(sorted(joined.tolist()), sorted(boxes.tolist()))


@pytest.mark.parametrize("slope", [0, 0.1, -0.25])
def test_a_crack_across_three_tiles_is_one_call(slope):
    def piece(x1, x2):
        rows = sorted(160 + slope * (x - 400) for x in (x1, x2))
        return x1, rows[0] - 3, x2, rows[1] + 3

    per_tile = [calls((*piece(max(x1, 50), min(x2, 780)), 0.8, 0)) for x1, _, x2, _ in WINDOWS]
    np.testing.assert_allclose(stitch(per_tile, WINDOWS, [0]).boxes, [piece(50, 780)])


def test_one_flaw_with_two_classes_takes_the_more_severe_credible_one():
    def label(second_score):
        per_tile = [calls((280, 100, 300, 120, 0.9, 0)), calls((281, 100, 300, 121, second_score, 1)), calls()]
        (only,) = stitch(per_tile, WINDOWS, severity=[1, 5]).labels
        return only

    assert (label(0.6), label(0.02)) == (1, 0)


@pytest.mark.parametrize(
    "boxes", [[(270, 100, 280, 110), (281, 100, 291, 110)], [(100, 90, 600, 130), (280, 100, 292, 112)]]
)
def test_neighbours_stay_apart(boxes):
    assert len(stitch(as_tiles_see(boxes, WINDOWS), WINDOWS, [0])) == 2


def test_an_image_smaller_than_a_tile_is_padded_and_its_boxes_clipped(tmp_path):
    def predict(tiles):
        assert tiles.shape == (1, 320, 320, 3) and (tiles[0, 80:] == 114).all()
        return [calls((100, 60, 150, 100, 0.9, 0), (200, 200, 220, 220, 0.8, 0))]

    found = detect(read(save(tmp_path / "a.png", film())), predict, Preprocessing(), Tiling(), [0])
    assert found.boxes.tolist() == [[100, 60, 120, 80]]


def test_calls_on_a_resized_image_are_in_its_own_pixels(tmp_path):
    radiograph = read(save(tmp_path / "a.png", film(width=400, height=200)))
    found = detect(radiograph, lambda tiles: [calls((80, 40, 160, 80, 0.9, 0))], Preprocessing(), Tiling(), [0])
    assert found.boxes.tolist() == [[100, 50, 200, 100]]
