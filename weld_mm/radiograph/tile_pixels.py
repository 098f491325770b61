"""The one path from a ready-cut tile to a classifier's pixels.

A tile is not stretched between its own levels, which would turn a sound tile's grain into texture.
"""

from collections.abc import Iterable

import cv2
import numpy as np

from weld_mm.model_record import Preprocessing
from weld_mm.radiograph.image import Radiograph
from weld_mm.radiograph.levels import robust_range
from weld_mm.radiograph.polarity import Polarity

_FULL_SCALES = (1, 255, 1023, 4095, 16383, 65535)


def full_scale_of(images: Iterable[np.ndarray]) -> float | None:
    """The white level that deeper tiles share, since a 16-bit file may hold 10, 12 or 14. None if all have 8 bits."""
    white = max((robust_range(pixels)[1] for pixels in images if pixels.dtype != np.uint8), default=None)
    return None if white is None else next((scale for scale in _FULL_SCALES if white <= scale), white)


def tile_levels(radiograph: Radiograph, preprocessing: Preprocessing) -> np.ndarray:
    """float32 from 0 to 255, voids dark."""
    pixels = radiograph.pixels
    own_scale = full_scale_of([pixels])
    levels = pixels.astype(np.float32)
    if own_scale:
        levels *= 255 / max(own_scale, preprocessing.full_scale or 0)
    return 255 - levels if radiograph.polarity is Polarity.VOIDS_BRIGHT else levels


def resized_tile(levels: np.ndarray, channels: int, size: int) -> np.ndarray:
    method = cv2.INTER_AREA if min(levels.shape) > size else cv2.INTER_LINEAR
    return np.repeat(cv2.resize(levels, (size, size), interpolation=method)[..., None], channels, axis=2)


def prepare_tile(radiograph: Radiograph, preprocessing: Preprocessing, size: int) -> np.ndarray:
    """float32 (size, size, channels)."""
    return resized_tile(tile_levels(radiograph, preprocessing), preprocessing.channels, size)
