"""Runs a `tiles → calls` function over a whole film."""

import math
from collections.abc import Callable, Sequence

import cv2
import numpy as np

from weld_mm.model_record import Preprocessing, Tiling
from weld_mm.radiograph.calls import Calls
from weld_mm.radiograph.geometry import box_areas, intersect
from weld_mm.radiograph.image import Radiograph
from weld_mm.radiograph.preparation import prepare
from weld_mm.radiograph.stitching import stitch

# float32 (N, H, W, 3) → each tile's calls, in that tile's pixels.
TilePredictor = Callable[[np.ndarray], list[Calls]]

_BATCH_PIXELS = 8 * 320 * 320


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
    tiles = np.empty((len(windows), size, size, 3), np.float32)
    for tile, (x1, y1, x2, y2) in zip(tiles, windows, strict=True):
        parts = [plane[y1:y2, x1:x2] for plane in planes] * (3 // len(planes))
        if min(x2 - x1, y2 - y1) < size:
            tile[:] = pad_value
            tile[: y2 - y1, : x2 - x1] = cv2.merge(parts)
        else:
            cv2.merge(parts, tile)
    return tiles


def detect(
    radiograph: Radiograph,
    predict: TilePredictor,
    preprocessing: Preprocessing,
    tiling: Tiling,
    severity: Sequence[int],
) -> Calls:
    """The calls on a whole film, in its own pixels, best first. `severity` ranks the model's classes."""
    planes = prepare(radiograph, preprocessing, tiling)
    height, width = planes[0].shape
    size = tiling.tile_size
    windows = tile_windows(width, height, size, tiling.overlap)
    batch_size = max(1, _BATCH_PIXELS // size**2)
    per_tile = []
    for start in range(0, len(windows), batch_size):
        batch = windows[start : start + batch_size]
        for window, calls in zip(batch, predict(cut_tiles(planes, batch, size, preprocessing.pad_value)), strict=True):
            boxes = intersect(calls.boxes + np.tile(window[:2], 2), window)
            per_tile.append(calls.with_boxes(boxes)[box_areas(boxes) > 0])
    calls = stitch(per_tile, windows, severity)
    back_to_film = np.tile([radiograph.header.width / width, radiograph.header.height / height], 2)
    return calls.with_boxes(calls.boxes * back_to_film)
