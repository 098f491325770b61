"""Where a weld runs on a film, as coordinates along it and across it."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from weld_mm.data.simulation.chance import turned_axes
from weld_mm.radiograph.weld_line import WeldLine


@dataclass(frozen=True)
class Seam:
    """All in pixels. `along` runs from 0 to `length` over the film."""

    along: np.ndarray
    across: np.ndarray
    half_width: float

    @cached_property
    def length(self) -> int:
        return int(self.along.max()) + 2

    @classmethod
    def curved(
        cls,
        shape: tuple[int, ...],
        centre: np.ndarray,
        angle: float,
        bend: Callable[[np.ndarray], np.ndarray],
        half_width: float,
    ) -> "Seam":
        """`bend` gives the line's distance from the straight one through `centre`, at each distance along that."""
        forward, sideways = turned_axes(shape, centre, angle)
        places = np.arange(math.floor(forward.min()), math.ceil(forward.max()) + 2)
        offsets = bend(places).astype(np.float32)
        cosines = 1 / np.hypot(1, np.gradient(offsets))
        along = forward - np.float32(places[0])
        index = along.astype(np.intp)
        return cls(along, (sideways - offsets[index]) * cosines[index], half_width)

    @classmethod
    def of_line(cls, line: WeldLine, shape: tuple[int, ...]) -> "Seam":
        start, (run, rise) = line.points[0], line.points[-1] - line.points[0]
        angle = math.atan2(rise, run)
        cos, sin = math.cos(angle), math.sin(angle)
        forward, sideways = ((line.points - start) @ np.array([[cos, -sin], [sin, cos]])).T
        return cls.curved(shape, start, angle, lambda places: np.interp(places, forward, sideways), line.width / 2)
