"""Takes the weld's own shape out of a film, and measures what is left in units of its grain."""

import math

import cv2
import numpy as np

from weld_mm.radiograph.levels import sample_grid

NEUTRAL = 128.0
_GAIN = 32.0  # levels for one unit of arcsinh: a void 25 grains deep comes out near 0
_BACKGROUND_STEP = 8  # two 5×5 medians at this step ignore anything narrower than about 25 px
_LEAST_GRAIN = 0.05


def flatten(levels: np.ndarray) -> list[np.ndarray]:
    """(H, W) levels → three such planes: the grey level, the image less its background, and a band pass."""
    # In this order, and in place, a large scan needs no fourth plane.
    half = _shrink(levels, 2)
    band = _in_grains(_band_pass(levels, half))
    return [levels, _in_grains(_less_background(levels, half)), band]


def _shrink(levels: np.ndarray, step: int) -> np.ndarray:
    height, width = levels.shape
    if height % step or width % step:
        levels = cv2.copyMakeBorder(levels, 0, -height % step, 0, -width % step, cv2.BORDER_REFLECT)
    return cv2.resize(levels, (math.ceil(width / step), math.ceil(height / step)), interpolation=cv2.INTER_AREA)


def _grow(small: np.ndarray, step: int, shape: tuple[int, ...]) -> np.ndarray:
    return cv2.resize(small, None, fx=step, fy=step, interpolation=cv2.INTER_LINEAR)[: shape[0], : shape[1]]


def _less_background(levels: np.ndarray, half: np.ndarray) -> np.ndarray:
    background = cv2.medianBlur(cv2.medianBlur(_shrink(half, _BACKGROUND_STEP // 2), 5), 5)
    grown = _grow(background, _BACKGROUND_STEP, levels.shape)
    return np.subtract(levels, grown, out=grown)


def _band_pass(levels: np.ndarray, half: np.ndarray) -> np.ndarray:
    """A Gaussian of 1.5 px less one of 6 px. The wide one is computed at half size."""
    wide = _grow(cv2.GaussianBlur(half, (19, 19), 3), 2, levels.shape)
    return np.subtract(cv2.GaussianBlur(levels, (11, 11), 1.5), wide, out=wide)


def _in_grains(residual: np.ndarray) -> np.ndarray:
    """Divides by the robust deviation and compresses, in place."""
    magnitudes = np.abs(sample_grid(residual))
    magnitudes = magnitudes[magnitudes > 1e-3]  # saturated margins have no grain
    grain = max(1.4826 * float(np.median(magnitudes)), _LEAST_GRAIN) if magnitudes.size else 1.0
    residual /= grain
    np.arcsinh(residual, out=residual)
    residual *= _GAIN
    residual += NEUTRAL
    return residual
