"""The pixel contract: float32, voids dark, nearly all values between 0 and 255."""

import math

import numpy as np

_SAMPLE_PIXELS = 250_000
_LINEAR_REACH = 255.0  # beyond 0..255 by more than this, values are compressed
_TAIL_SCALE = 32.0


def sample_grid(pixels: np.ndarray, at_least: int = _SAMPLE_PIXELS) -> np.ndarray:
    """An even spread of the pixels, enough for robust statistics."""
    step = max(1, math.isqrt(pixels.shape[0] * pixels.shape[1] // at_least))
    return pixels[::step, ::step]


def robust_range(pixels: np.ndarray) -> tuple[float, float]:
    """The 1st and 99th percentiles, leaving out the two extreme values: margins, padding and burnt-in text."""
    sample = sample_grid(pixels).astype(np.float32).ravel()
    inner = sample[(sample > sample.min()) & (sample < sample.max())]
    if inner.size >= sample.size // 50 + 1:
        inner.sort()
        tail = inner.size // 100
        if inner[-1 - tail] > inner[tail]:
            return float(inner[tail]), float(inner[-1 - tail])
    return float(pixels.min()), float(pixels.max())


def scale_levels(pixels: np.ndarray, invert: bool = False) -> np.ndarray:
    """Maps the robust range to 0..255. Nothing is clipped, since the darkest pixels are the voids."""
    black, white = robust_range(pixels)
    if invert:
        black, white = white, black
    gain = 255 / ((white - black) or 1)
    levels = np.subtract(pixels, black, dtype=np.float32)
    levels *= gain
    if all(abs((float(end) - black) * gain - 127.5) <= 127.5 + _LINEAR_REACH for end in (pixels.min(), pixels.max())):
        return levels
    # Text at 65,535 over a band of 200 levels would otherwise swamp the filters and the network.
    for limit, beyond in ((-_LINEAR_REACH, np.less), (255 + _LINEAR_REACH, np.greater)):
        far = beyond(levels, limit)
        if far.any():
            levels[far] = limit + _TAIL_SCALE * np.arcsinh((levels[far] - limit) / _TAIL_SCALE)
    return levels
