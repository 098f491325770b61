"""Finds a weld that runs from the left of a film to its right."""

import cv2
import numpy as np

from weld_mm.radiograph.polarity import bright_bands

_ROWS, _COLUMNS = 96, 40


def weld_band(levels: np.ndarray) -> tuple[np.ndarray, float]:
    """The bead's centre row at each column of `levels` (voids dark), and its width in pixels."""
    height, width = levels.shape
    thumbnail = cv2.resize(levels.clip(0, 255), (_COLUMNS, _ROWS), interpolation=cv2.INTER_AREA)
    bands = cv2.GaussianBlur(bright_bands(thumbnail, 5, 2 * _ROWS // 3 + 1), (0, 0), sigmaX=1, sigmaY=3)
    # Every column gets one vote, so that a few bright lead letters cannot outweigh a faint bead.
    votes = bands / (bands.max(axis=0) + 1e-3)
    across = np.linspace(-1, 1, _COLUMNS)
    paths = np.array(
        [
            np.clip(row + tilt * across + bow * (across**2 - 1 / 3), 0, _ROWS - 1)
            for row in range(_ROWS)
            for tilt in range(-16, 17, 2)
            for bow in range(-12, 13, 3)
        ]
    )
    columns = np.arange(_COLUMNS)
    best = paths[votes[paths.round().astype(int), columns].sum(axis=1).argmax()]
    offsets = np.arange(-_ROWS // 3, _ROWS // 3 + 1)[:, None]
    profile = np.median(votes[(best.round().astype(int) + offsets).clip(0, _ROWS - 1), columns], axis=1)
    rows = np.interp(np.arange(width), (columns + 0.5) * width / _COLUMNS, (best + 0.5) * height / _ROWS)
    return rows, float((profile > profile.max() / 2).sum() * height / _ROWS)
