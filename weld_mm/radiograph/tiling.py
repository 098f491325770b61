"""Runs a function of tiles over a whole film."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import cv2
import numpy as np

from weld_mm.model_record import Preprocessing, Tiling
from weld_mm.radiograph.calls import Calls
from weld_mm.radiograph.defect_maps import CLASS_STRIDE, DefectMaps
from weld_mm.radiograph.geometry import box_areas, intersect
from weld_mm.radiograph.image import Radiograph
from weld_mm.radiograph.outlining import Outlining
from weld_mm.radiograph.preparation import prepare
from weld_mm.radiograph.stitching import stitch

# (N, H, W, 3) → each tile's `Calls`, in that tile's pixels, or its `DefectMaps`.
TilePredictor = Callable[[np.ndarray], list[Any]]

_BATCH_PIXELS, _LEAST_BATCH = 8 * 320 * 320, 4


def tile_starts(length: int, size: int, overlap: int) -> list[int]:
    """The fewest tiles that cover `length` and share at least `overlap`, evenly spread."""
    if length <= size:
        return [0]
    steps = math.ceil((length - size) / (size - overlap))
    return [step * (length - size) // steps for step in range(steps + 1)]


def tile_windows(width: int, height: int, size: int, overlap: int) -> np.ndarray:
    """(N, 4) boxes, row by row. In an image smaller than a tile they end at its edge."""
    return np.array(
        [
            (x, y, min(x + size, width), min(y + size, height))
            for y in tile_starts(height, size, overlap)
            for x in tile_starts(width, size, overlap)
        ]
    )


def cut_tiles(planes: Sequence[np.ndarray], windows: np.ndarray, size: int, pad_value: float) -> np.ndarray:
    """(N, size, size, 3), from one plane or three."""
    tiles = np.empty((len(windows), size, size, 3), planes[0].dtype)
    for tile, (x1, y1, x2, y2) in zip(tiles, windows, strict=True):
        parts = [plane[y1:y2, x1:x2] for plane in planes] * (3 // len(planes))
        if (shape := parts[0].shape) != (size, size):
            tile[:] = pad_value
            tile[: shape[0], : shape[1]] = cv2.merge(parts)
        else:
            cv2.merge(parts, tile)
    return tiles


def detect(
    radiograph: Radiograph,
    predict: TilePredictor,
    preprocessing: Preprocessing,
    tiling: Tiling,
    severity: Sequence[int],
    outlining: Outlining | None = None,
) -> Calls:
    """The calls on a whole film, in its own pixels, best first.

    `severity` ranks the model's classes. `outlining` is that of a model which gives maps rather than boxes.
    """
    planes = prepare(radiograph, preprocessing, tiling)
    height, width = planes[0].shape
    size, cell = tiling.tile_size, CLASS_STRIDE if outlining else 1
    windows = cell * tile_windows(
        math.ceil(width / cell), math.ceil(height / cell), size // cell, tiling.overlap // cell
    )

    def predictions() -> Iterator[Any]:
        batch_size = max(_LEAST_BATCH, _BATCH_PIXELS // size**2)
        for start in range(0, len(windows), batch_size):
            yield from predict(cut_tiles(planes, windows[start : start + batch_size], size, preprocessing.pad_value))

    if outlining:
        details = planes[0] if preprocessing.conditioning == "local_grain" else None
        calls = outlining.calls(DefectMaps.joined(predictions(), windows), width, height, details)
    else:
        calls = stitch([_in_film(*pair) for pair in zip(predictions(), windows, strict=True)], windows, severity)
    return calls.scaled(np.array([radiograph.header.width / width, radiograph.header.height / height]))


def _in_film(calls: Calls, window: np.ndarray) -> Calls:
    boxes = intersect(calls.boxes + np.tile(window[:2], 2), window)
    return calls.with_boxes(boxes)[box_areas(boxes) > 0]
