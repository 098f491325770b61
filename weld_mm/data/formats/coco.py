"""COCO data set files."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from msgspec import Struct

from weld_mm.data.folder import Folder
from weld_mm.data.formats.entries import Entry, Shape, model_output, reading
from weld_mm.data.formats.json_files import files_with_keys, read_json
from weld_mm.data.naming import split_in_name
from weld_mm.data.records import Extent, Finding, Findings, Sample
from weld_mm.errors import UserError
from weld_mm.radiograph.geometry import Box, Coordinate, corners, turned

FORMAT_VERSION = 1  # of the keys that we add to COCO's
Id = int | str


class _Image(Struct):
    id: Id
    file_name: str
    width: Coordinate | None = None
    height: Coordinate | None = None
    frame: int | None = None
    film: str | None = None
    reviewed: bool | None = None


class _Annotation(Struct):
    image_id: Id
    category_id: Id
    bbox: list[Coordinate] | None = None
    segmentation: list[list[Coordinate] | Coordinate] | dict[str, Any] | None = None
    score: float | None = None
    rotation: Coordinate | None = None
    attributes: Any = None
    extent: Extent = Extent.BOX


class _Category(Struct):
    id: Id
    name: str | int


class _File(Struct):
    images: list[_Image]
    annotations: list[_Annotation]
    categories: list[_Category]
    info: Any = None


def label_files(folder: Folder) -> list[Path]:
    return files_with_keys(folder, "images", "annotations", "categories")


def image_root(path: Path) -> Path:
    """The folder that the file names in its `info`, if that is here; else its own."""
    info = read_json(path, _File, "COCO").info
    named = info.get("image_root") if isinstance(info, dict) else None
    return Path(named) if isinstance(named, str) and Path(named).is_dir() else path.parent


def read(folder: Folder, files: list[Path], findings: Findings) -> Iterator[Entry]:
    for path in files:
        with reading(path, findings):
            yield from _entries(folder, path, findings)


def _entries(folder: Folder, path: Path, findings: Findings) -> list[Entry]:
    content = read_json(path, _File, "COCO")
    info = content.info if isinstance(content.info, dict) else {}
    if isinstance(version := info.get("weld_mm_version"), int) and version > FORMAT_VERSION:
        raise UserError(f"{path} was written by a newer weld_mm (version {version}). Upgrade weld_mm.")
    reviewed = {str(image.id) for image in content.images if image.reviewed}
    scored = (item for item in content.annotations if item.score is not None and str(item.image_id) not in reviewed)
    if any(scored) or any(image.reviewed is False for image in content.images):
        raise model_output(path)
    names = {str(category.id): str(category.name) for category in content.categories}
    if len({str(image.id) for image in content.images}) < len(content.images) or any(
        names[str(category.id)] != str(category.name) for category in content.categories
    ):
        raise UserError(f"{path} gives two images or two categories the same id.")

    shapes = defaultdict(list)
    for number, annotation in enumerate(content.annotations, 1):
        shapes[str(annotation.image_id)].append(_shape(annotation, names, f"{path}, annotation {number}"))

    split = folder.split_of(path) or split_in_name(path.stem)
    entries = []
    for image in content.images:
        own_shapes = shapes.pop(str(image.id), [])
        found = folder.images_for(path, image.file_name, split)
        if not found:
            findings[Finding.ORPHANS].append(f"{path}: {image.file_name}")
        size = round(image.width or 0), round(image.height or 0)
        simulated = info.get("simulated") is True
        entries += [
            Entry(path, file, own_shapes, image.frame, size, split=split, film=image.film, simulated=simulated)
            for file in found
        ]
    findings[Finding.ORPHANS] += [f"{path}: annotations of image id {id_}, which is not listed" for id_ in shapes]
    return entries


def _shape(annotation: _Annotation, names: dict[str, str], where: str) -> Shape:
    if str(annotation.category_id) not in names:
        raise UserError(f"{where} has category id {annotation.category_id}, which is not among the categories.")
    name, outlines = names[str(annotation.category_id)], _outlines(annotation.segmentation)
    if not annotation.bbox and outlines:
        return Shape(name, np.concatenate(outlines), outlines)
    if len(annotation.bbox or []) != 4:
        raise UserError(f"{where} has neither a bbox of four numbers nor a polygon.")
    x, y, width, height = annotation.bbox or []
    points = corners((x, y, x + width, y + height))
    attributes = annotation.attributes if isinstance(annotation.attributes, dict) else {}
    degrees = annotation.rotation or attributes.get("rotation")
    if degrees and isinstance(degrees, int | float):
        return Shape.outlined(name, turned(points, np.radians(degrees)))
    return Shape(name, points, outlines, annotation.extent)


def _outlines(segmentation: list[Any] | dict[str, Any] | None) -> tuple[np.ndarray, ...]:
    if not isinstance(segmentation, list):
        return ()
    polygons = [segmentation] if all(isinstance(item, float) for item in segmentation) else segmentation
    whole = (
        polygon for polygon in polygons if isinstance(polygon, list) and len(polygon) >= 6 and len(polygon) % 2 == 0
    )
    return tuple(np.reshape(polygon, (-1, 2)) for polygon in whole)


def document(
    samples: Sequence[Sample],
    file_names: Sequence[str],
    classes: Sequence[str],
    annotations: Sequence[Sequence[dict[str, Any]]],
    info: dict[str, Any],
) -> dict[str, Any]:
    """A COCO file of labels or of calls. `annotations` holds each sample's, as `annotation` makes them."""
    images = []
    for number, (sample, file_name) in enumerate(zip(samples, file_names, strict=True), 1):
        own_keys = {"frame": sample.source.frame, "film": sample.film}
        images.append(
            {"id": number, "file_name": file_name, "width": sample.header.width, "height": sample.header.height}
            | {key: value for key, value in own_keys.items() if value is not None}
        )
    flat = [{"image_id": number, **item} for number, items in enumerate(annotations, 1) for item in items]
    return {
        "info": {"weld_mm_version": FORMAT_VERSION, "simulated": any(sample.simulated for sample in samples), **info},
        "images": images,
        "categories": [{"id": number, "name": name} for number, name in enumerate(classes, 1)],
        "annotations": [{"id": number, **item} for number, item in enumerate(flat, 1)],
    }


def annotation(label: int, box: Box, outlines: Sequence[np.ndarray] = (), **more: Any) -> dict[str, Any]:
    bbox = [round(value, 3) for value in (box[0], box[1], box[2] - box[0], box[3] - box[1])]
    more = {"segmentation": [outline.round(3).ravel().tolist() for outline in outlines]} | more
    return {"category_id": label + 1, "bbox": bbox, "area": round(bbox[2] * bbox[3], 3), "iscrowd": 0, **more}


def label_annotations(sample: Sample, classes: Sequence[str]) -> list[dict[str, Any]]:
    return [
        annotation(
            classes.index(defect.name),
            defect.box,
            defect.outlines,
            **({} if defect.extent is Extent.BOX else {"extent": defect.extent}),
        )
        for defect in sample.defects
    ]
