import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from weld_mm.model_record import Preprocessing, Tiling
from weld_mm.radiograph.defect_maps import DefectMaps
from weld_mm.radiograph.outlining import Outlining
from weld_mm.radiograph.reading import radiograph_from_array
from weld_mm.radiograph.tiling import detect, tile_windows


def maps_of(mask, classes=1):
    share = cv2.resize(mask.astype(np.float32), None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    logits = 12 * (share - 0.45)
    return DefectMaps(np.stack([logits, logits]), np.zeros((classes, len(mask) // 8, mask.shape[1] // 8), np.float32))


def calls_of(maps, **options):
    return Outlining(**options).calls(maps, 2 * maps.logits.shape[2], 2 * maps.logits.shape[1])


@given(st.integers(1, 90), st.integers(1, 90), st.integers(4, 30), st.integers(0, 2))
def test_joined_maps_are_the_films_own(width, height, size, overlap):
    rng = np.random.default_rng(0)
    whole = DefectMaps(*(rng.random((2, n * height + 120, n * width + 120), np.float32) for n in (4, 1)))
    windows = tile_windows(width, height, size, overlap)
    tiles = (
        DefectMaps(
            whole.logits[:, 4 * y :, 4 * x :][:, : 4 * size, : 4 * size], whole.class_logits[:, y:, x:][:, :size, :size]
        )
        for x, y, _, _ in windows
    )
    joined = DefectMaps.joined(tiles, 8 * windows)
    assert np.array_equal(joined.logits, whole.logits[:, : 4 * height, : 4 * width])
    assert np.array_equal(joined.class_logits, whole.class_logits[:, :height, :width])


@given(st.integers(0, 40), st.integers(0, 40), st.integers(5, 24), st.integers(5, 24))
def test_a_box_is_found_to_a_pixel(x, y, width, height):
    mask = np.zeros((64, 64), bool)
    mask[y : y + height, x : x + width] = True
    (box,) = calls_of(maps_of(mask)).boxes
    assert np.abs(box - (x, y, x + width, y + height)).max() <= 1


def test_a_slanting_crack_over_many_tiles_is_one_call_with_its_outline():
    pixels = np.random.default_rng(0).integers(190, 210, (301, 1503), np.uint8)
    cv2.line(pixels, (40, 30), (1450, 270), 0, 5)
    predict = lambda tiles: [maps_of(tile[..., 0] < -200) for tile in tiles]  # noqa: E731
    calls = detect(radiograph_from_array(pixels), predict, Preprocessing(), Tiling(128, overlap=32), [0], Outlining())
    assert len(calls) == 1 and np.abs(calls.boxes[0] - (38, 28, 1453, 273)).max() <= 2
    assert sum(cv2.contourArea(part.astype(np.float32)) for part in calls.outlines[0]) == pytest.approx(
        (pixels == 0).sum(), 0.15
    )


@pytest.mark.parametrize(("length", "gap", "count"), [(80, 4, 1), (80, 40, 2), (8, 4, 2)])
def test_the_pieces_of_a_line_are_joined_and_pores_are_not(length, gap, count):
    mask = np.zeros((64, 256), bool)
    mask[30:36, 8 : 8 + length] = mask[30:36, 8 + length + gap : 8 + 2 * length + gap] = True
    assert len(calls_of(maps_of(mask))) == count


def test_touching_pores_are_parted():
    y, x = np.mgrid[:32, :32]
    logits = np.maximum(*(6 - np.hypot(x - middle, y - 16) for middle in (10, 20))).astype(np.float32)
    maps = DefectMaps(np.stack([logits, logits]), np.zeros((1, 8, 8), np.float32))
    assert (len(calls_of(maps)), len(calls_of(maps, neck_share=0))) == (2, 1)


def test_maps_that_are_not_numbers_are_no_sound_film():
    maps = maps_of(np.zeros((64, 64)))
    maps.logits[0, 5, 5] = np.nan
    with pytest.raises(FloatingPointError):
        calls_of(maps)
