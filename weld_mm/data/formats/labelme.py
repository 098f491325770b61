"""LabelMe JSON, one file for each image."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from msgspec import Struct

from weld_mm.data.folder import Folder
from weld_mm.data.formats.entries import Entry, Shape, paired_images, reading
from weld_mm.data.formats.json_files import files_with_keys, read_json
from weld_mm.data.records import Finding, Findings
from weld_mm.errors import UserError
from weld_mm.radiograph.geometry import Coordinate

_KINDS = (
    "polygon",
    "rectangle",
    "oriented_rectangle",
    "rotation",
    "mask",
    "circle",
    "line",
    "linestrip",
    "point",
    "points",
)
_LINE_WIDTH = 3.0  # px; a crack is often drawn as a line, which has none


class _Shape(Struct):
    label: str | int
    points: list[tuple[Coordinate, Coordinate]]
    shape_type: str | None = None


class _File(Struct, rename="camel"):
    shapes: list[_Shape]
    image_path: str | None = None
    image_width: int | None = None
    image_height: int | None = None


def label_files(folder: Folder) -> list[Path]:
    return files_with_keys(folder, "shapes")


def read(folder: Folder, files: list[Path], findings: Findings) -> Iterator[Entry]:
    for path in files:
        with reading(path, findings):
            content = read_json(path, _File, "LabelMe")
            shapes = []
            for drawn in content.shapes:
                if (drawn.shape_type or "polygon").lower() not in _KINDS:
                    raise UserError(f"{path}: {drawn.label} has the unknown shape type {drawn.shape_type!r}.")
                if shape := _shape(drawn):
                    shapes.append(shape)
                else:
                    what = f"a {drawn.shape_type or 'polygon'} of {len(drawn.points)} points"
                    findings[Finding.SKIPPED].append(f"{path}: {drawn.label} is {what}, which has no size")
            size = content.image_width or 0, content.image_height or 0
            for image in paired_images(folder, path, findings, content.image_path or ""):
                yield Entry(path, image, shapes, stated_size=size, incomplete=len(shapes) < len(content.shapes))


def _shape(drawn: _Shape) -> Shape | None:
    name, kind, points = str(drawn.label), (drawn.shape_type or "polygon").lower(), np.array(drawn.points)
    if len(points) < 2 or kind in ("point", "points"):
        return None
    if kind in ("rectangle", "mask"):
        return Shape(name, points)
    if kind == "circle":
        angles = np.linspace(0, 2 * np.pi, 24, endpoint=False)
        radius = np.linalg.norm(points[1] - points[0])
        return Shape.outlined(name, points[0] + radius * np.column_stack([np.cos(angles), np.sin(angles)]))
    if kind in ("line", "linestrip") or len(points) == 2:
        along = np.gradient(points, axis=0)
        across = along[:, ::-1] * (1, -1) * _LINE_WIDTH / 2 / np.linalg.norm(along, axis=1, keepdims=True).clip(1e-9)
        return Shape.outlined(name, np.concatenate([points + across, (points - across)[::-1]]))
    return Shape.outlined(name, points)
