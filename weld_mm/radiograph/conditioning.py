"""Takes the weld's own shape out of a film, and measures what is left in units of its grain."""

import cv2
import numpy as np

from weld_mm.radiograph.grain import fine_details, grain_by_block, grow, shrink
from weld_mm.radiograph.levels import sample_grid

NEUTRAL = 128.0
_GAIN = 32.0  # levels for one unit of arcsinh: a void 25 grains deep comes out near 0
_BACKGROUND_STEP = 8  # two 5×5 medians at this step ignore anything narrower than about 25 px
_LEAST_GRAIN = 0.05
BYTE_GAIN = 24.0  # a byte then holds 100 grains either way


def flatten(levels: np.ndarray) -> list[np.ndarray]:
    """(H, W) levels → three such planes: the grey level, the image less its background, and a band pass."""
    # In this order, and in place, a large scan needs no fourth plane.
    half = shrink(levels, 2)
    band = _in_grains(_band_pass(levels, half))
    return [levels, _in_grains(_less_background(levels, shrink(half, _BACKGROUND_STEP // 2))), band]


def in_local_grains(levels: np.ndarray) -> list[np.ndarray]:
    """(H, W) levels → three uint8 planes of what stands out: among the nearest 60, 150 and 800 px.

    None holds the grey level and each is divided by the grain nearby, so exposure, cropping and margins matter little.
    """
    half = shrink(levels, 2)
    quarter = shrink(half, 2)
    eighth, per_grain = shrink(quarter, 2), 1 / grain_by_block(fine_details(half), 2)
    middle = (quarter - grow(cv2.GaussianBlur(eighth, (0, 0), 4), 2, quarter.shape)) * per_grain
    shading = grow(cv2.GaussianBlur(shrink(eighth, 4), (0, 0), 6), 4, eighth.shape)
    wide = (eighth - shading) * shrink(per_grain, 2) / 6
    fine = _less_background(levels, eighth)
    fine *= grow(per_grain / 2, 4, levels.shape)
    return [_compressed(fine), grow(_compressed(middle / 2), 4, levels.shape), grow(_compressed(wide), 8, levels.shape)]


def _compressed(grains: np.ndarray) -> np.ndarray:
    """Overwrites its input."""
    np.arcsinh(grains, out=grains)
    return cv2.addWeighted(grains, BYTE_GAIN, grains, 0, NEUTRAL, dtype=cv2.CV_8U)


def _less_background(levels: np.ndarray, small: np.ndarray) -> np.ndarray:
    background = cv2.medianBlur(cv2.medianBlur(small, 5), 5)
    grown = grow(background, _BACKGROUND_STEP, levels.shape)
    return np.subtract(levels, grown, out=grown)


def _band_pass(levels: np.ndarray, half: np.ndarray) -> np.ndarray:
    """A Gaussian of 1.5 px less one of 6 px. The wide one is computed at half size."""
    wide = grow(cv2.GaussianBlur(half, (19, 19), 3), 2, levels.shape)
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
