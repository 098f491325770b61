"""The one path from a radiograph to a detector's pixels, shared by training and prediction."""

import cv2
import numpy as np

from weld_mm.model_record import Preprocessing, Tiling
from weld_mm.radiograph.conditioning import flatten, in_local_grains
from weld_mm.radiograph.image import PixelSize, Radiograph

_CONDITIONING = {"none": lambda levels: [levels], "flatten": flatten, "local_grain": in_local_grains}
BYTES_A_PIXEL = {"none": 4, "flatten": 12, "local_grain": 3}
_RESAMPLING = 0.25, 2  # the least and the most; a stated pixel size may be wrong


def prepared_size(
    width: int, height: int, pixel_size: PixelSize | None, preprocessing: Preprocessing, tiling: Tiling
) -> tuple[int, int]:
    """A film keeps its pixels, unless they are known to be too fine or coarse, or it is near the input size."""
    factors = np.ones(2)
    if pixel_size and preprocessing.pixel_size_range:
        sides = np.array([pixel_size.x, pixel_size.y])
        factors = (sides / sides.mean().clip(*preprocessing.pixel_size_range)).clip(*_RESAMPLING)
    elif 1 / tiling.resize_within <= (factor := tiling.input_size / max(width, height)) <= tiling.resize_within:
        factors *= factor
    return max(1, round(width * factors[0])), max(1, round(height * factors[1]))


def prepare(radiograph: Radiograph, preprocessing: Preprocessing, tiling: Tiling) -> list[np.ndarray]:
    """The whole film as (H, W) planes, voids dark: one where the network's three channels are all grey."""
    levels = radiograph.levels
    height, width = levels.shape
    size = prepared_size(width, height, radiograph.pixel_size, preprocessing, tiling)
    if size != (width, height):
        levels = cv2.resize(levels, size, interpolation=cv2.INTER_AREA if size[0] < width else cv2.INTER_LINEAR)
    return _CONDITIONING[preprocessing.conditioning](levels)
