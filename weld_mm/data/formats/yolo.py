"""YOLO text files: a row is a class index and a box or a polygon, in fractions of the image."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from weld_mm.data.folder import Folder
from weld_mm.data.formats import gdxray
from weld_mm.data.formats.class_lists import class_list, is_class_list, nearest
from weld_mm.data.formats.entries import Entry, Shape, model_output, paired_images, reading
from weld_mm.data.records import SPLITS, Extent, Findings, Sample
from weld_mm.data.tables import number_rows
from weld_mm.errors import UserError
from weld_mm.files import read_text
from weld_mm.radiograph.geometry import corners, extent

_ROW = re.compile(rb"\W*\d+(?:[\s,;]+[01]?[.,]?\d+){4}")


def label_files(folder: Folder) -> list[Path]:
    texts = [path for path in folder.files(".txt") if not is_class_list(path) and path.name.lower() != gdxray.FILE_NAME]
    paired = {path for path in texts if folder.has_stem(path.stem)}
    label_folders = {path.parent for path in paired}

    def is_orphan(path: Path) -> bool:
        content = path.read_bytes().strip()
        return bool(_ROW.match(content)) if content else path.parent in label_folders

    return [path for path in texts if path in paired or is_orphan(path)]


def read(folder: Folder, files: list[Path], findings: Findings) -> Iterator[Entry]:
    yaml_files = [path for path in folder.files(".yaml", ".yml") if b"names" in path.read_bytes()]
    list_files = [path for path in folder.others if is_class_list(path)]

    @cache
    def description(label_folder: Path) -> tuple[dict[int, str] | None, dict[str, Any]]:
        """The class names that hold in a folder, and the rest of its data.yaml."""
        if found := nearest(yaml_files, label_folder, _read_yaml, key=lambda content: _names(content["names"])):
            return _names(found["names"]), found
        return nearest(list_files, label_folder, class_list), {}

    for path in files:
        with reading(path, findings):
            names, settings = description(path.parent)
            kind = Extent(settings["extent"]) if settings.get("extent") in list(Extent) else Extent.BOX
            shapes = [_shape(where, values, names, kind) for where, values in number_rows(path)]
            for image in paired_images(folder, path, findings):
                split = folder.split_of(image) or _split_in_yaml(folder, image, settings)
                simulated = settings.get("simulated") == "true"
                yield Entry(path, image, shapes, normalised=True, split=split, simulated=simulated)


def _read_yaml(path: Path) -> dict[str, Any]:
    try:
        # Every value stays text: YAML would otherwise read a class called "no" as false.
        content = yaml.load(read_text(path), yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        raise UserError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from None
    names = content.get("names") if isinstance(content, dict) else None
    is_mapping = isinstance(names, dict) and all(re.fullmatch(r"\d{1,9}", key) for key in names)
    if not (is_mapping or isinstance(names, list)) or not all(isinstance(n, str) for n in _names(names).values()):
        raise UserError(f"{path}: 'names' must be a list of classes, or a mapping from index to class.")
    return content


def _names(names: Any) -> dict[int, str]:
    return {int(key): name for key, name in names.items()} if isinstance(names, dict) else dict(enumerate(names))


def _split_in_yaml(folder: Folder, image: Path, settings: dict[str, Any]) -> str | None:
    """The paths in data.yaml are often another machine's, so only their ends are compared."""
    here = "/" + "/".join(folder.folders_of(image))
    for split in SPLITS:
        paths = settings.get(split) or []
        for written in paths if isinstance(paths, list) else [paths]:
            there = "/" + str(written).replace("\\", "/").strip("./")
            if here != "/" and (there.endswith(here) or f"{there}/" in f"{here}/"):
                return split
    return None


def _shape(where: str, values: list[float], names: dict[int, str] | None, kind: Extent) -> Shape:
    index, *numbers = values
    if len(numbers) >= 5 and len(numbers) % 2:
        raise model_output(where)
    if len(numbers) < 4 or index < 0 or not index.is_integer():
        raise UserError(f"{where} is not a YOLO row: a class index, then centre and size or a polygon's points.")
    if max(map(abs, numbers)) > 2:
        raise UserError(f"{where} is in pixels. YOLO coordinates are fractions of the image's width and height.")
    if names is not None and index not in names:
        raise UserError(f"{where} has class index {index:g}, but only {len(names)} classes are named.")
    name = f"class_{index:g}" if names is None else names[int(index)]
    if len(numbers) > 4:
        return Shape.outlined(name, np.reshape(numbers, (-1, 2)))
    x, y, width, height = numbers
    return Shape(name, corners((x - width / 2, y - height / 2, x + width / 2, y + height / 2)), extent=kind)


def label_text(sample: Sample, classes: Sequence[str], as_polygons: bool) -> str:
    """Readers of this format want a file's rows to be all boxes or all polygons."""
    size = sample.size
    lines = []
    for defect in sample.defects:
        points = corners(defect.box)
        if not as_polygons:
            points = np.array([points.mean(axis=0), points[2] - points[0]])
        elif defect.outlines:
            # One row is one ring: further parts hang on the first by a bridge without width.
            first, *others = defect.outlines
            ring = np.concatenate([first, *(np.concatenate([first[:1], part, part[:1]]) for part in others)])
            if np.allclose(extent(ring), defect.box, atol=1):
                points = ring
        lines.append(
            " ".join([str(classes.index(defect.name)), *(f"{value:.8f}" for value in (points / size).ravel())])
        )
    return "".join(f"{line}\n" for line in lines)
