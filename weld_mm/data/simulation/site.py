"""A weld to put flaws into, and a flaw before it is put there."""

import math
from dataclasses import dataclass

import numpy as np

from weld_mm.data.simulation.chance import Rng
from weld_mm.data.simulation.seam import Seam

Window = tuple[slice, slice]


@dataclass(frozen=True)
class Flaw:
    # Empty for a mark that is no defect.
    name: str
    window: Window
    # The metal missing in that window, about 1 at its deepest.
    depth: np.ndarray
    # That depth over the faintest that can be seen. Negative for what is denser than the metal.
    strength: float


@dataclass(frozen=True)
class Site:
    """A weld to put flaws into."""

    rng: Rng
    seam: Seam
    # Pixels to a millimetre, and how well this film shows things: 1 is poor and 4 good.
    mm: float
    contrast: float
    # (N, 2) rows and columns, spread evenly over the bead.
    places: np.ndarray

    def place(self, across: float | None = None) -> np.ndarray:
        """Anywhere in the bead, or near `across`, which is a share of its half width."""
        tried = self.places[self.rng.integers(len(self.places), size=1 if across is None else 60)]
        gaps = np.abs(self.seam.across[tuple(tried.T)] - (across or 0) * self.seam.half_width)
        return tried[gaps.argmin()]

    def window(self, place: np.ndarray, reach: float) -> Window:
        rows, columns = (slice(max(int(middle - reach), 0), int(middle + reach) + 1) for middle in place)
        return rows, columns

    def axes(self, place: np.ndarray, reach: float, angle: float = 0) -> tuple[Window, np.ndarray, np.ndarray]:
        """A window, and its pixels' distances from `place` along and across a direction at `angle` to the weld."""
        window = self.window(place, reach)
        along, across = (axis[window] - axis[place[0], place[1]] for axis in (self.seam.along, self.seam.across))
        if not angle:
            return window, along, across
        cos, sin = math.cos(angle), math.sin(angle)
        return window, along * cos + across * sin, across * cos - along * sin

    def strength(self, most: float) -> float:
        """Faint flaws are the commoner, and the ones to learn from."""
        return (most * self.contrast) ** (self.rng.random() ** 1.4)
