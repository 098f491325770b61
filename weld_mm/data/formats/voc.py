"""Pascal VOC XML, one file for each image."""

import math
import re
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

from weld_mm.data.folder import Folder
from weld_mm.data.formats.entries import Entry, Shape, paired_images, reading
from weld_mm.data.records import Findings
from weld_mm.errors import UserError
from weld_mm.radiograph.geometry import corners, turned


def label_files(folder: Folder) -> list[Path]:
    return [path for path in folder.files(".xml") if b"<annotation" in path.read_bytes().lower()]


def read(folder: Folder, files: list[Path], findings: Findings) -> Iterator[Entry]:
    for path in files:
        with reading(path, findings):
            root = _parse(path)
            shapes = [_shape(item, f"{path}, object {number}") for number, item in enumerate(root.iter("object"), 1)]
            width, height = ((root.findtext(f"size/{side}") or "").strip() for side in ("width", "height"))
            size = (int(width), int(height)) if re.fullmatch(r"\d{1,9}x\d{1,9}", f"{width}x{height}") else None
            for image in paired_images(folder, path, findings, root.findtext("filename") or ""):
                yield Entry(path, image, shapes, stated_size=size)


def _parse(path: Path) -> ElementTree.Element:
    try:
        root = ElementTree.fromstring(path.read_bytes().lstrip())
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise UserError(f"{path} is not valid XML: {error}") from None
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2].lower()
    if root.tag != "annotation":
        raise UserError(f"{path} is not a Pascal VOC file: it starts with <{root.tag}>, not <annotation>.")
    return root


def _shape(item: ElementTree.Element, where: str) -> Shape:
    def numbers(parent: str, *tags: str) -> list[float]:
        try:
            values = [float((item.findtext(f"{parent}/{tag}") or "").replace(",", ".")) for tag in tags]
        except ValueError:
            values = [math.nan]
        if not all(map(math.isfinite, values)):
            raise UserError(f"{where} needs a <{parent}> with the numbers {', '.join(tags)}.")
        return values

    name = (item.findtext("name") or "").strip()
    if not name:
        raise UserError(f"{where} has no <name>.")
    if item.find("robndbox") is not None:
        x, y, width, height, angle = numbers("robndbox", "cx", "cy", "w", "h", "angle")
        upright = corners((x - width / 2, y - height / 2, x + width / 2, y + height / 2))
        return Shape.outlined(name, turned(upright, angle))
    x1, y1, x2, y2 = numbers("bndbox", "xmin", "ymin", "xmax", "ymax")
    return Shape(name, corners((x1, y1, x2, y2)))
