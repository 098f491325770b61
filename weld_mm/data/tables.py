"""CSV tables and rows of numbers, as people and spreadsheets save them."""

import csv
import io
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from weld_mm.errors import UserError
from weld_mm.files import atomic_path, read_text

_MILLIMETRES = {
    "": 1.0, "mm": 1.0, "mm/px": 1.0, "mm/pixel": 1.0, "cm": 10.0, "m": 1000.0,
    "um": 0.001, "μm": 0.001, "micron": 0.001, "microns": 0.001, "in": 25.4, "inch": 25.4,
}  # fmt: skip
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
FILE_COLUMN = ("file", "filename", "filepath", "path", "image", "imagename", "imagefile", "imagepath", "name")


@dataclass(frozen=True)
class Row:
    where: str  # the file and line, for messages
    cells: dict[str, str]  # by our name of the column; empty cells are left out
    units: dict[str, str]
    delimiter: str

    def number(self, column: str, is_length: bool = False) -> float | None:
        """A length comes back in millimetres, whatever unit the cell or its heading names."""
        if column not in self.cells:
            return None
        cell = self.cells[column]
        match = re.fullmatch(r"([-+]?(?:\d+[.,]?\d*|[.,]\d+)(?:e[-+]?\d+)?)\s*(\D*)", cell.casefold())
        unit = match and (match[2] or self.units.get(column, ""))
        if not match or (unit not in _MILLIMETRES if is_length else unit not in ("", "x", "×")):
            raise UserError(f"{self.where}: {column} is {cell!r}, which is not a number in a unit that is known here.")
        marks = ".," if self.delimiter == ";" else ","
        if re.fullmatch(rf"[1-9]\d{{0,2}}[{marks}]\d{{3}}", match[1]):
            raise UserError(
                f"{self.where}: {column} is {cell!r}, which could be thousands or a decimal. "
                "Write it without a thousands separator, or with another number of decimals."
            )
        return float(match[1].replace(",", ".")) * (_MILLIMETRES[unit or ""] if is_length else 1)


@dataclass(frozen=True)
class Table:
    columns: set[str]
    unknown_columns: list[str]
    rows: list[Row]


def read_table(path: Path, columns: Mapping[str, Sequence[str]]) -> Table | None:
    """Reads from the first line that heads a "file" column and one other of `columns`; None if no line does.

    `columns` gives, for each of our names, the headings that mean it, best first, as bare lower-case letters.
    """
    text = read_text(path)
    for delimiter in ",;\t|":
        reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
        try:
            lines = [(reader.line_num, [cell.strip() for cell in cells]) for cells in reader]
        except csv.Error as error:
            raise UserError(f"{path}, line {reader.line_num}: {error}") from None
        for start, (_, headings) in enumerate(lines[:30]):
            found = _find_columns(headings, columns)
            if "file" in found and len(found) > 1:
                return _table(path, lines[start:], found, delimiter)
    return None


def _heading(text: str) -> tuple[str, str]:
    """'Pixel size (μm)' → ('pixelsize', 'μm')."""
    match = re.fullmatch(r"(.*?)(?:\s*[(\[](.*)[)\]]|(?:[ _/]|\sin\s)+(mm|cm|um|μm|in|inch))?", text.casefold(), re.S)
    assert match
    return re.sub(r"[\W_]", "", match[1]), (match[2] or match[3] or "").strip()


def _find_columns(headings: list[str], columns: Mapping[str, Sequence[str]]) -> dict[str, int]:
    names = [_heading(heading)[0] for heading in headings]
    found: dict[str, int] = {}
    for column, aliases in columns.items():
        free = (names.index(alias) for alias in aliases if alias in names and names.index(alias) not in found.values())
        if (index := next(free, None)) is not None:
            found[column] = index
    return found


def _table(path: Path, lines: list[tuple[int, list[str]]], found: dict[str, int], delimiter: str) -> Table:
    header_line, headings = lines[0]
    names = [_heading(heading)[0] for heading in headings]
    for index in found.values():
        if names.count(names[index]) > 1:
            raise UserError(f"{path}, line {header_line}: two columns are headed {headings[index]!r}.")
    units = {column: _heading(headings[index])[1] for column, index in found.items()}
    rows = []
    for number, cells in lines[1:]:
        where = f"{path}, line {number}"
        if not any(cells) or cells == headings or (cells[0].startswith("#") and not any(cells[1:])):
            continue
        if any(cells[len(headings) :]):
            raise UserError(
                f"{where} has more cells than the header. Put quotes around a cell that holds {delimiter!r}."
            )
        values = {column: _unescaped(cells[index]) for column, index in found.items() if any(cells[index : index + 1])}
        rows.append(Row(where, values, units, delimiter))
    unknown = [heading for index, heading in enumerate(headings) if heading and index not in found.values()]
    return Table(set(found), unknown, rows)


def _unescaped(cell: str) -> str:
    return cell[1:] if cell[0] == "'" and cell[1:].startswith(_FORMULA_STARTS) else cell


def write_table(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """For Excel: with a byte order mark, and with no text that it would run as a formula."""
    with atomic_path(path) as partial, partial.open("w", encoding="utf-8-sig", errors="replace", newline="") as file:
        csv.writer(file).writerows(
            [f"'{cell}" if isinstance(cell, str) and cell.startswith(_FORMULA_STARTS) else cell for cell in row]
            for row in chain([header], rows)
        )


def number_rows(path: Path) -> list[tuple[str, list[float]]]:
    """(where, numbers) for each row of a plain label file. Lines without digits above the first row are headings."""
    rows: list[tuple[str, list[float]]] = []
    heading = None
    for number, line in enumerate(read_text(path).splitlines(), 1):
        where, content = f"{path}, line {number}", line.partition("#")[0].strip(" \t,;\xa0\x1a")
        if not content:
            continue
        cells = re.split(r",?[\s;]+", content)
        try:
            values = [float(cell.strip('"').replace(",", ".")) for cell in (cells if cells[1:] else content.split(","))]
            if not all(map(math.isfinite, values)):
                raise ValueError
            rows.append((where, values))
        except ValueError:
            fault = UserError(f"{where} is not a row of numbers: {content[:60]!r}")
            if rows or re.search(r"\d[.,]\d|\d\s+\d", content):
                raise fault from None
            heading = heading or fault
    # Text alone must not pass for the empty file of a sound image.
    if heading and not rows:
        raise heading
    return rows
