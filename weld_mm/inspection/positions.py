"""Where an indication lies along the weld's line."""

import numpy as np

from weld_mm.radiograph.weld_line import WeldLine

_REACH = 2  # bead widths from the line, beyond which an indication is not on this weld


def along_weld(line: WeldLine, outline: np.ndarray, scale: np.ndarray) -> tuple[float, float] | None:
    """The stretch of the line that the outline lies beside, from the line's start, in the unit of `scale`."""
    knots, points = line.points * scale, outline * scale
    steps = np.diff(knots, axis=0)
    lengths = np.linalg.norm(steps, axis=1).clip(min=1e-9)
    offsets = points[:, None] - knots[:-1]
    distances = (offsets * steps).sum(axis=2) / lengths
    # The first and the last piece go on beyond their ends.
    distances[:, 1:] = distances[:, 1:].clip(min=0)
    distances[:, :-1] = distances[:, :-1].clip(max=lengths[:-1])
    gaps = np.linalg.norm(offsets - (distances / lengths)[..., None] * steps, axis=2)
    if gaps.min() > _REACH * line.width * scale.mean():
        return None
    nearest = gaps.argmin(axis=1)
    places = (np.cumsum(lengths) - lengths)[nearest] + distances[np.arange(len(points)), nearest]
    return round(float(places.min()), 3), round(float(places.max()), 3)
