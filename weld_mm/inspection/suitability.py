"""Images on which finding nothing would prove nothing."""

import cv2
import numpy as np

from weld_mm.radiograph.image import Radiograph
from weld_mm.radiograph.levels import robust_range, sample_grid
from weld_mm.radiograph.weld_line import WeldLine

_SMALLEST_SIDE = 32
_FEWEST_LEVELS = 12
_LEAST_STRUCTURE = 0.3  # the spread of 16×16 means, as a share of the pixels' own
_MOST_SATURATED, _MOST_SATURATED_WELD = 0.5, 0.1


def faults_of(radiograph: Radiograph, line: WeldLine | None) -> list[str]:
    pixels, faults = radiograph.pixels, []
    if min(pixels.shape) < _SMALLEST_SIDE:
        return ["The image is too small to judge."]
    if radiograph.is_coloured:
        faults.append("The image is in colour, so it is no radiograph or has been drawn on.")
    if line is None and radiograph.polarity_source == "assumed":
        faults.append("No bead shows, so the polarity is a guess, and a wrong one hides every void (--polarity).")
    sample = np.ascontiguousarray(sample_grid(radiograph.levels, 40_000)).clip(0, 255)
    black, white = robust_range(pixels)
    means = cv2.resize(sample, [max(2, side // 16) for side in sample.shape[::-1]], interpolation=cv2.INTER_AREA)
    if (pixels.dtype.kind != "f" and white - black < _FEWEST_LEVELS) or means.std() < _LEAST_STRUCTURE * sample.std():
        faults.append("The image is blank: it shows grain and little else.")
    if (share := _flat_share(sample_grid(pixels, 40_000))) > _MOST_SATURATED:
        faults.append(f"The image is saturated: {share:.0%} of it is of one or two grey levels.")
    elif line and (share := _saturated_share_of_weld(pixels, line)) > _MOST_SATURATED_WELD:
        faults.append(f"The image is saturated along {share:.0%} of the weld.")
    return faults


def _flat_share(sample: np.ndarray) -> float:
    return float(np.sort(np.unique(sample, return_counts=True)[1])[-2:].sum() / sample.size)


def _saturated_share_of_weld(pixels: np.ndarray, line: WeldLine) -> float:
    """Of the places on the line that have no grain at all, apart from the margins at the film's ends."""
    places = np.linspace(0, len(line.points) - 1, 200)
    x, y = (
        np.interp(places, np.arange(len(line.points)), axis).clip(2, side - 3).astype(int)
        for axis, side in zip(line.points.T, pixels.shape[::-1], strict=True)
    )
    patches = np.lib.stride_tricks.sliding_window_view(pixels, (5, 5))[y - 2, x - 2]
    values = patches[:, 2, 2]
    is_flat = (patches == values[:, None, None]).all(axis=(1, 2)) & (
        (values == values.max()) | (values == values.min())
    )
    exposed = np.flatnonzero(~is_flat)
    return (
        float(is_flat[exposed[0] : exposed[-1] + 1].mean())
        if len(exposed) > len(is_flat) / 2
        else float(is_flat.mean())
    )
