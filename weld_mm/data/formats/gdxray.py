"""GDXray's ground_truth.txt: rows of `index x1 x2 y1 y2` for the numbered images beside it."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from weld_mm.data.folder import Folder
from weld_mm.data.formats.entries import Entry, Shape, reading
from weld_mm.data.records import Finding, Findings
from weld_mm.data.tables import number_rows
from weld_mm.data.vocabulary import ANY_DEFECT
from weld_mm.errors import UserError
from weld_mm.radiograph.geometry import corners

FILE_NAME = "ground_truth.txt"


def label_files(folder: Folder) -> list[Path]:
    return [path for path in folder.files(".txt") if path.name.lower() == FILE_NAME]


def read(folder: Folder, files: list[Path], findings: Findings) -> Iterator[Entry]:
    numbered = {
        (image.parent, int(match[0])): image for image in folder.images if (match := re.search(r"\d+$", image.stem))
    }
    for path in files:
        with reading(path, findings):
            shapes = defaultdict(list)
            for where, values in number_rows(path):
                if len(values) != 5 or not values[0].is_integer():
                    raise UserError(f"{where} is not five numbers: index x1 x2 y1 y2.")
                index, x1, x2, y1, y2 = values
                shapes[int(index)].append(Shape(ANY_DEFECT, corners((x1, y1, x2, y2))))
            for number, own_shapes in shapes.items():
                if image := numbered.get((path.parent, number)):
                    yield Entry(path, image, own_shapes)
                else:
                    findings[Finding.ORPHANS].append(f"{path}: image {number}")
