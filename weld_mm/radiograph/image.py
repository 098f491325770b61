"""A radiograph in memory, and what is known about it."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np

from weld_mm.radiograph.levels import scale_levels
from weld_mm.radiograph.polarity import Polarity, polarity_from_bead


@dataclass(frozen=True, slots=True)
class PixelSize:
    """Millimetres a pixel, and where the figures come from."""

    x: float
    y: float
    source: str
    # False where the size holds at the detector, and the part is magnified by an unknown factor.
    at_object: bool = False

    def __str__(self) -> str:
        size = f"{self.x:.4g}" if self.x == self.y else f"{self.x:.4g} wide, {self.y:.4g} high"
        return f"{size} mm{'' if self.at_object else ' at the detector'} ({self.source})"


@dataclass(frozen=True, slots=True)
class FilmFacts:
    """What the user says about a film. It wins over what the file says."""

    pixel_size: PixelSize | None = None
    polarity: Polarity | None = None
    weld: str | None = None
    offset_mm: float | None = None
    thickness_mm: float | None = None
    magnification: float | None = None

    def scale(self, in_file: PixelSize | None) -> PixelSize | None:
        size, factor = self.pixel_size or in_file, self.magnification
        if size is None or size.at_object or factor is None:
            return size
        return PixelSize(size.x / factor, size.y / factor, f"{size.source}, magnification {factor:g}", True)


@dataclass(frozen=True, slots=True)
class Header:
    """One frame of a file, as far as it is known without decoding. The size is the upright one."""

    width: int
    height: int
    orientation: int = 1  # the EXIF code that turns the stored pixels upright
    pixel_size: PixelSize | None = None
    polarity: Polarity | None = None


@dataclass(frozen=True, slots=True)
class Source:
    """Where a radiograph is. `frame` counts from 0, and is None in a file of one frame."""

    path: Path
    frame: int | None = None
    facts: FilmFacts = field(default=FilmFacts(), compare=False)

    def __str__(self) -> str:
        return str(self.path) if self.frame is None else f"{self.path}#{self.frame + 1}"

    @property
    def stem(self) -> str:
        return self.path.stem if self.frame is None else f"{self.path.stem}_frame{self.frame + 1}"


@dataclass(frozen=True)
class Radiograph:
    """Upright grey pixels (H, W) at the file's full depth. A larger value is shown brighter."""

    source: Source
    header: Header
    pixels: np.ndarray
    # Whether the file's channels differ, which a radiograph's do not.
    is_coloured: bool = False

    @cached_property
    def levels(self) -> np.ndarray:
        """float32, voids dark, and nearly all from 0 to 255."""
        return scale_levels(self.pixels, invert=self.polarity is Polarity.VOIDS_BRIGHT)

    @property
    def pixel_size(self) -> PixelSize | None:
        return self.source.facts.scale(self.header.pixel_size)

    @property
    def polarity(self) -> Polarity:
        return self._polarity_and_source[0]

    @property
    def polarity_source(self) -> str:
        return self._polarity_and_source[1]

    @cached_property
    def _polarity_and_source(self) -> tuple[Polarity, str]:
        if self.source.facts.polarity:
            return self.source.facts.polarity, "given"
        # A clear bead outranks the file's tag, which viewers leave unchanged when they invert an image.
        if seen := polarity_from_bead(self.pixels):
            return seen, "weld bead"
        if self.header.polarity:
            return self.header.polarity, "file"
        return Polarity.VOIDS_DARK, "assumed"
