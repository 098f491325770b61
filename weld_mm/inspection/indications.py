"""What was found on one film, as plain data."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from msgspec import Struct

from weld_mm.inspection.measuring import measure
from weld_mm.inspection.positions import along_weld
from weld_mm.inspection.suitability import faults_of
from weld_mm.radiograph.geometry import Box
from weld_mm.radiograph.image import FilmFacts, Radiograph
from weld_mm.radiograph.weld_line import WeldLine, find_weld_line

Points = list[tuple[float, float]]


class Indication(Struct, frozen=True):
    """Its box and outline are in pixels, and the rest in the film's `unit`."""

    name: str
    # None where a reviewer drew it.
    score: float | None
    box: Box
    outline: Points
    # Along the indication and across it. None for a classifier's tile.
    length: float | None
    width: float | None
    # Whether the film's edge cuts it.
    at_least: bool
    # Where it starts and ends along the weld's line on this film. None without a line, or far from it.
    span: tuple[float, float] | None


class Film(Struct, kw_only=True):
    source: str
    frame: int | None = None
    facts: FilmFacts = FilmFacts()
    # Why it could not be read. Nothing below is known then.
    error: str | None = None
    size: tuple[int, int] = (0, 0)
    polarity: str = ""
    # Millimetres a pixel across and down, and where that comes from.
    scale: tuple[float, float] | None = None
    scale_note: str = "unknown"
    unit: str = "px"
    weld_line: Points | None = None
    indications: list[Indication] = []
    # Why the film cannot be passed or rejected on these indications.
    doubts: list[str] = []
    reviewed: bool = False
    # The reviewer's, which is shown and printed but changes no verdict.
    decision: str | None = None

    def position(self, indication: Indication) -> float | None:
        """Its middle, from the weld's own start where the film's offset is known."""
        if indication.span is None:
            return None
        return sum(indication.span) / 2 + (self.facts.offset_mm or 0 if self.scale else 0)


@dataclass(frozen=True)
class Mark:
    """A model's call or a reviewer's box, not yet measured."""

    name: str
    box: np.ndarray
    score: float | None
    outlines: Sequence[np.ndarray] = ()


def film_of(
    radiograph: Radiograph, marks: Sequence[Mark], are_sized: bool = True, line: WeldLine | None = None
) -> Film:
    """Measures and places the marks. Without a `line`, one is looked for."""
    line, size, (height, width) = (
        line or find_weld_line(radiograph.levels),
        radiograph.pixel_size,
        radiograph.pixels.shape,
    )
    scale = np.array([size.x, size.y] if size else [1.0, 1.0])
    indications = []
    for mark in marks:
        shape = measure(radiograph.levels, mark.box, scale, are_sized, mark.outlines)
        length, across = (round(shape.length, 3), round(shape.width, 3)) if are_sized else (None, None)
        span = along_weld(line, shape.outline, scale) if line else None
        x1, y1, x2, y2 = mark.box.round(2).tolist()
        indications.append(
            Indication(
                mark.name, mark.score, (x1, y1, x2, y2), _points(shape.outline), length, across, shape.is_cut, span
            )
        )
    return Film(
        source=str(radiograph.source.path),
        frame=radiograph.source.frame,
        facts=radiograph.source.facts,
        size=(width, height),
        polarity=f"{radiograph.polarity} ({radiograph.polarity_source})",
        scale=(size.x, size.y) if size else None,
        scale_note=str(size or "unknown"),
        unit="px" if not size else "mm" if size.at_object else "mm at the detector",
        weld_line=_points(line.points) if line else None,
        indications=indications,
        doubts=faults_of(radiograph, line),
    )


def _points(points: np.ndarray) -> Points:
    return list(map(tuple, points.round(1).tolist()))
