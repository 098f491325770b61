"""The one path from a radiograph to a detector's pixels, shared by training and prediction."""

import cv2
import numpy as np

from weld_mm.model_record import Preprocessing, Tiling
from weld_mm.radiograph.conditioning import flatten
from weld_mm.radiograph.image import Radiograph


def prepared_size(width: int, height: int, tiling: Tiling) -> tuple[int, int]:
    """An image near the input size is resized to fit it. Any other keeps its pixels."""
    factor = tiling.input_size / max(width, height)
    if not 1 / tiling.resize_within <= factor <= tiling.resize_within:
        return width, height
    return max(1, round(width * factor)), max(1, round(height * factor))


def prepare(radiograph: Radiograph, preprocessing: Preprocessing, tiling: Tiling) -> list[np.ndarray]:
    """The whole film as float32 (H, W) planes, voids dark: one where the network's three channels are all grey."""
    levels = radiograph.levels
    height, width = levels.shape
    size = prepared_size(width, height, tiling)
    if size != (width, height):
        levels = cv2.resize(levels, size, interpolation=cv2.INTER_AREA if size[0] < width else cv2.INTER_LINEAR)
    return flatten(levels) if preprocessing.conditioning == "flatten" else [levels]
