"""A reviewer's corrections, from the COCO file that the report saves."""

import math
from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any

import msgspec
import numpy as np
from msgspec import Meta, Struct

from weld_mm.data.formats.json_files import read_json
from weld_mm.errors import UserError
from weld_mm.inspection.indications import Film, Mark, film_of
from weld_mm.radiograph.geometry import Coordinate
from weld_mm.radiograph.image import PixelSize, Radiograph
from weld_mm.radiograph.weld_line import WeldLine

_Side = Annotated[float, Meta(ge=0, le=1e7)]


class _Image(Struct):
    id: int
    # Of the file's content, so that a review follows its film, and no other of the same name.
    sha256: str
    reviewed: bool
    frame: int | None = None
    decision: str | None = None
    # Only where the reviewer set them.
    weld_line: Annotated[list[tuple[Coordinate, Coordinate]], Meta(min_length=2)] | None = None
    pixel_size_mm: Annotated[float, Meta(ge=1e-4, le=100)] | None = None


class _Annotation(Struct):
    image_id: int
    category_id: int
    bbox: tuple[Coordinate, Coordinate, _Side, _Side]
    model_score: float | None = None
    # Empty where the reviewer drew or moved the box.
    segmentation: list[list[Coordinate]] = []


class _Category(Struct):
    id: int
    name: str


class _File(Struct):
    images: list[_Image]
    annotations: list[_Annotation]
    categories: list[_Category]


@dataclass(frozen=True)
class Review:
    image: _Image
    marks: list[tuple[str, _Annotation]]

    def to_plain(self) -> Any:
        return msgspec.to_builtins([self.image, self.marks])

    def film(self, radiograph: Radiograph) -> Film:
        """Measured afresh, with the reviewer's boxes, line and scale."""
        if size := self.image.pixel_size_mm:
            facts = replace(radiograph.source.facts, pixel_size=PixelSize(size, size, "set by the reviewer", True))
            radiograph = replace(radiograph, source=replace(radiograph.source, facts=facts))
        line = WeldLine(np.array(self.image.weld_line), math.inf) if self.image.weld_line else None
        film = film_of(radiograph, [_mark(name, each, radiograph) for name, each in self.marks], line=line)
        film.reviewed, film.decision = True, self.image.decision
        return film


def _mark(name: str, annotation: _Annotation, radiograph: Radiograph) -> Mark:
    size = radiograph.pixels.shape[::-1]
    polygons = [points for points in annotation.segmentation if len(points) >= 6 and len(points) % 2 == 0]
    outlines = [np.reshape(points, (-1, 2)).clip(0, size) for points in polygons]
    return Mark(name, np.reshape(annotation.bbox, (2, 2)).cumsum(axis=0).ravel(), annotation.model_score, outlines)


def read_reviews(path: Path) -> dict[tuple[str, int | None], Review]:
    """By each film's digest and frame."""
    if not path.is_file():
        raise UserError(f"The review {path} does not exist.")
    content = read_json(path, _File, "review")
    names, marks = {category.id: category.name for category in content.categories}, defaultdict(list)
    for mark in content.annotations:
        if mark.category_id not in names:
            raise UserError(f"{path} has a box of category {mark.category_id}, which is not among its categories.")
        marks[mark.image_id].append((names[mark.category_id], mark))
    reviews = {
        (image.sha256, image.frame): Review(image, marks[image.id]) for image in content.images if image.reviewed
    }
    if not reviews:
        raise UserError(f"{path} holds no reviewed film.")
    return reviews
