"""real-values.xls of GDXray's series W0003: each flaw's type, and its place along the weld."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import xlrd

from weld_mm.data.folder import Folder
from weld_mm.data.formats.entries import Entry, Shape, reading
from weld_mm.data.records import Extent, Finding, Findings
from weld_mm.errors import UserError
from weld_mm.radiograph.geometry import corners
from weld_mm.radiograph.reading import read_headers

CELL_PIXELS = 248  # one centimetre, at the series' 630 dpi
PIXEL_SIZE_MM = 0.0403
PAPER_CLASSES = ("crack", "porosity", "lack_of_penetration")
_CLASS_BY_ISO_6520 = {
    "1": "crack",
    "2": "porosity",
    "3": "inclusion",
    "401": "lack_of_fusion",
    "402": "lack_of_penetration",
    "5": "imperfect_shape",
}
_COLUMNS = ("roc", "cells", "type", "l", "max.")


def label_files(folder: Folder) -> list[Path]:
    return [path for path in folder.files(".xls") if path.name.lower() == "real-values.xls"]


def read(folder: Folder, files: list[Path], findings: Findings) -> Iterator[Entry]:
    for path in files:
        with reading(path, findings):
            stems = _image_stems(folder, path)
            for film, rows in _rows_by_film(path).items():
                images = folder.images_for(path, film) or folder.images_for(path, stems.get(film, film))
                if not images:
                    findings[Finding.ORPHANS].append(f"{path}: film {film}")
                for image in images:
                    yield Entry(path, image, _shapes(rows, image, f"{path}, film {film}"), film=film)


def _image_stems(folder: Folder, workbook: Path) -> dict[str, str]:
    """The series' readme says which numbered image each film became."""
    readmes = [
        path for path in folder.files(".txt") if "readme" in path.name.lower() and path.parent == workbook.parent
    ]
    pairs = [pair for path in readmes for pair in re.findall(rb"(W0003_\d+)\.png\s+is\s+(\S+)\.tif", path.read_bytes())]
    if not pairs and any(image.stem.upper().startswith("W0003_") for image in folder.images):
        raise UserError(f"{workbook} needs W0003_readme.txt beside it, which says which image each film is.")
    return {film.decode("ascii", "replace"): stem.decode() for stem, film in pairs}


def _rows_by_film(path: Path) -> dict[str, list[dict[str, Any]]]:
    try:
        sheet = xlrd.open_workbook(file_contents=path.read_bytes()).sheet_by_index(0)
    except Exception as error:  # xlrd raises a different one for each kind of damage
        raise UserError(f"{path} is not a readable Excel 97 workbook: {error}") from None
    return group_rows([sheet.row_values(index) for index in range(sheet.nrows)], str(path))


def group_rows(lines: list[list[Any]], where: str) -> dict[str, list[dict[str, Any]]]:
    headings = [[str(cell).strip().lower() for cell in line] for line in lines]
    header = next((line for line in headings if set(_COLUMNS) <= set(line)), None)
    if header is None:
        raise UserError(f"{where} has no header with the columns ROC, Cells, Type, l and Max.")
    films = defaultdict(list)
    for line in lines[headings.index(header) + 1 :]:
        row = {column: line[header.index(column)] for column in _COLUMNS}
        if isinstance(row["roc"], float):
            films[f"RRT-{row['roc']:02.0f}R"].append(row)
    return films


def _shapes(rows: list[dict[str, Any]], image: Path, where: str) -> list[Shape]:
    header = read_headers(image)[0]
    cell_counts = [row["max."] for row in rows if isinstance(row["max."], float)]
    # On tubes and ellipses the cells run round the weld, and so do not add up to the film's length.
    cells_cross_film = any(abs(count - header.width / CELL_PIXELS) < 1 for count in cell_counts)
    shapes = []
    for row in rows:
        if str(row["cells"]).strip().lower() == "no indication":
            continue
        code = str(row["type"]).strip()
        name = next((name for start, name in _CLASS_BY_ISO_6520.items() if code.startswith(start)), None)
        if name is None:
            raise UserError(f"{where}: {code!r} is not an ISO 6520 code that is known here.")
        if cells_cross_film and isinstance(row["cells"], float) and isinstance(row["l"], float):
            # The flaw starts anywhere in its cell, so it ends at most its length beyond that cell.
            start, end = (row["cells"] - 1) * CELL_PIXELS, (row["cells"] + row["l"] / 10) * CELL_PIXELS
            shapes.append(Shape(name, corners((start, 0, min(end, header.width), header.height)), extent=Extent.SPAN))
        else:
            shapes.append(Shape(name, extent=Extent.IMAGE))
    return shapes
