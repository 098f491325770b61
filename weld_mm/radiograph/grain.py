"""A film's grain: the unit in which a faint indication is or is not to be seen."""

import math

import cv2
import numpy as np

_BLOCK = 24  # px
_LEAST_GRAIN = 1e-5
_RANGE = 0.6, 3.5  # of the local grain, around the whole film's
_MEAN_TO_DEVIATION = 1.25


def shrink(levels: np.ndarray, step: int) -> np.ndarray:
    height, width = levels.shape
    if height % step or width % step:
        levels = cv2.copyMakeBorder(levels, 0, -height % step, 0, -width % step, cv2.BORDER_REFLECT)
    return cv2.resize(levels, (math.ceil(width / step), math.ceil(height / step)), interpolation=cv2.INTER_AREA)


def grow(small: np.ndarray, step: int, shape: tuple[int, ...]) -> np.ndarray:
    return cv2.resize(small, None, fx=step, fy=step, interpolation=cv2.INTER_LINEAR)[: shape[0], : shape[1]]


def fine_details(half: np.ndarray) -> np.ndarray:
    """Those of about 4 to 15 px, in a film at half size."""
    return cv2.GaussianBlur(half, (5, 5), 0.7) - cv2.GaussianBlur(half, (13, 13), 2.5)


def grain_by_block(band: np.ndarray, step: int) -> np.ndarray:
    """The band's deviation nearby, at a `step` of its pixels. Neither flaws nor saturated margins move it far."""
    blocks = _MEAN_TO_DEVIATION * shrink(np.abs(band), _BLOCK // 2)
    grainy = blocks[blocks > 0.05 * np.percentile(blocks, 90)]
    typical = max(float(np.percentile(grainy, 40)) if grainy.size else 0, _LEAST_GRAIN)
    nearby = cv2.blur(cv2.medianBlur(blocks, 5).clip(_RANGE[0] * typical, _RANGE[1] * typical), (3, 3))
    return grow(nearby, _BLOCK // 2 // step, tuple(math.ceil(side / step) for side in band.shape))


def local_grain(levels: np.ndarray) -> np.ndarray:
    return grow(grain_by_block(fine_details(shrink(levels, 2)), 1), 2, levels.shape)
