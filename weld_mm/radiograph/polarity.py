"""Whether voids are dark, as on film, or bright, as a flat panel records them."""

from enum import StrEnum

import cv2
import numpy as np

from weld_mm.radiograph.levels import sample_grid, scale_levels

_THUMBNAIL = 48
_WIDEST_BAND = 19  # thumbnail pixels; anything wider is shading
_NARROWEST_BAND = 3  # anything narrower may be a crack or a lack of penetration
_NOISE = 8  # of the 255 levels that the image spans
_LEAST_LEAD = 4  # over the best band of the other sign; white film margins reach 2.5
_LARGEST_TILE = 256  # a ready-cut tile shows no bead, and its defect would be taken for one


class Polarity(StrEnum):
    VOIDS_DARK = "voids-dark"
    VOIDS_BRIGHT = "voids-bright"


def polarity_from_bead(pixels: np.ndarray) -> Polarity | None:
    """A bead is thicker than its plate, so its sign is opposite to a void's. None unless one sign clearly leads."""
    if max(pixels.shape) <= _LARGEST_TILE:
        return None
    levels = scale_levels(sample_grid(pixels, 60_000)).clip(0, 255)
    thumbnail = cv2.resize(levels, (_THUMBNAIL, _THUMBNAIL), interpolation=cv2.INTER_AREA)
    bright, dark = (_NOISE + max(_band_contrast(view), _band_contrast(view.T)) for view in (thumbnail, -thumbnail))
    if dark > _LEAST_LEAD * bright:
        return Polarity.VOIDS_BRIGHT
    if bright > _LEAST_LEAD * dark:
        return Polarity.VOIDS_DARK
    return None


def bright_bands(image: np.ndarray, narrowest: int, widest: int) -> np.ndarray:
    """How far each pixel stands above its column, counting only bands between those two heights."""
    padded = cv2.copyMakeBorder(image, widest, widest, 0, 0, cv2.BORDER_REPLICATE)
    kept, background = (
        cv2.morphologyEx(padded, cv2.MORPH_OPEN, np.ones((height, 1), np.uint8)) for height in (narrowest, widest)
    )
    return (kept - background)[widest:-widest]


def _band_contrast(thumbnail: np.ndarray) -> float:
    """The contrast that the best straight bright band, within 45° of the rows, keeps over most of its length."""
    bands = bright_bands(thumbnail, _NARROWEST_BAND, _WIDEST_BAND)
    shears = (np.array([[1, 0, 0], [slope, 1, -slope * (_THUMBNAIL - 1) / 2]]) for slope in np.linspace(-1, 1, 17))
    lines = np.concatenate([cv2.warpAffine(bands, shear, bands.shape) for shear in shears])
    return float(np.sort(lines, axis=1)[:, _THUMBNAIL // 4].max())
