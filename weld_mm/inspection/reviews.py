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
from weld_mm.inspection.indications import Film, Points, film_of
from weld_mm.radiograph.image import PixelSize, Radiograph
from weld_mm.radiograph.weld_line import WeldLine


class _Image(Struct):
    id: int
    # Of the file's content, so that a review follows its film, and no other of the same name.
    sha256: str
    reviewed: bool
    frame: int | None = None
    decision: str | None = None
    # Only where the reviewer set them.
    weld_line: Annotated[Points, Meta(min_length=2)] | None = None
    pixel_size_mm: Annotated[float, Meta(gt=0)] | None = None


class _Annotation(Struct):
    image_id: int
    category_id: int
    bbox: tuple[float, float, float, float]
    model_score: float | None = None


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
        boxes = np.array([mark.bbox for _, mark in self.marks], np.float64).reshape(-1, 2, 2).cumsum(axis=1)
        names, scores = [name for name, _ in self.marks], [mark.model_score for _, mark in self.marks]
        film = film_of(radiograph, names, boxes.reshape(-1, 4), scores, line=line)
        film.reviewed, film.decision = True, self.image.decision
        return film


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
