import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from weld_mm.detection.datasets import TileDataset, tiles_per_epoch
from weld_mm.detection.films import PreparedFilm
from weld_mm.detection.transforms import RandomTile, visible_boxes


@pytest.fixture(scope="module")
def tiles(tmp_path_factory):
    """A grey film with one bright box."""
    path, pixels = tmp_path_factory.mktemp("film") / "film.npy", np.zeros((90, 400, 1), np.float32)
    pixels[30:50, 200:230] = 255
    np.save(path, pixels)
    film = PreparedFilm(path, (400, 90), np.array([[200.0, 30, 230, 50]]), np.array([0]), [()])

    def dataset(**options):
        return TileDataset([film], ["pore"], 128, 0.0, 0, [RandomTile(**options)])

    return dataset


@given(st.integers(0, 10**6), st.sampled_from([0, 1]))
def test_boxes_follow_their_pixels(tiles, number, mosaic):
    tile = tiles(scale=(0.5, 1.5), stretch=1.5, shift=0.1, near_defect=1, mosaic=mosaic, flip=(0.5, 0.5))[number]
    assert tile["img"].shape == (128, 128, 3) and (mosaic or len(tile["gt_bboxes"]) <= 1)
    for x1, y1, x2, y2 in tile["gt_bboxes"].numpy().round().astype(int):
        assert tile["img"][y1:y2, x1:x2].mean() > 200
        if not mosaic:
            assert (tile["img"][..., 0] > 128).sum() == pytest.approx((x2 - x1) * (y2 - y1), rel=0.2)


def test_a_tile_depends_on_its_number_alone(tiles):
    first, second = (tiles(scale=(0.5, 1.5), near_defect=1) for _ in "ab")
    second[3]
    assert np.array_equal(first[7]["img"], second[7]["img"])
    assert not np.array_equal(first[7]["img"], first[7 + len(first)]["img"])


def test_a_cut_crack_gets_a_tight_box_and_tiny_or_slender_boxes_stay():
    crack = np.array([[0, 0], [1000, 500], [1000, 504], [0, 4.0]])
    boxes = np.array([[0, 0, 1000, 504], [150, 20, 153, 23], [110, 5, 360, 10], [90, 90, 102, 102.0]])
    film = PreparedFilm(None, (1000, 600), boxes, np.arange(4), [(crack,), (), (), ()])
    kept, labels = visible_boxes(film, np.array([100, 0, 420, 320]))
    assert kept.tolist() == [[100, 50, 420, 214], *boxes[1:3].tolist()] and labels.tolist() == [0, 1, 2]


def test_an_epoch_covers_a_film_at_half_tile_stride():
    assert (tiles_per_epoch((960, 480), 320), tiles_per_epoch((100, 100), 320)) == (10, 1)
