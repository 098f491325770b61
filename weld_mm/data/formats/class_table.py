"""A CSV file with a column of files and a column of classes."""

from collections.abc import Iterator
from pathlib import Path

from weld_mm.data.folder import Folder
from weld_mm.data.formats.entries import Entry, Shape, reading
from weld_mm.data.naming import split_in_name
from weld_mm.data.records import Extent, Finding, Findings
from weld_mm.data.tables import FILE_COLUMN, Table, read_table
from weld_mm.errors import UserError

_COLUMNS = {
    "file": (*FILE_COLUMN, "imageid", "id"),
    "class": ("class", "label", "classname", "category", "defecttype", "defect", "type"),
    "split": ("split", "subset", "set"),
    "film": ("film", "filmid"),
    "box": ("xmin", "x1", "bbox", "x"),
}


def label_files(folder: Folder) -> list[Path]:
    def has_classes(path: Path) -> bool:
        try:
            table = read_table(path, _COLUMNS)
        except UserError:
            return True  # so that the fault is reported
        return table is not None and "class" in table.columns

    return [path for path in folder.files(".csv", ".tsv") if has_classes(path)]


def read(folder: Folder, files: list[Path], findings: Findings) -> Iterator[Entry]:
    for path in files:
        with reading(path, findings):
            if table := read_table(path, _COLUMNS):
                yield from _entries(folder, path, table, findings)


def _entries(folder: Folder, path: Path, table: Table, findings: Findings) -> list[Entry]:
    if "box" in table.columns:
        raise UserError(f"{path} holds boxes, which are not read from CSV. Export them as COCO, YOLO or VOC.")
    entries: dict[tuple[Path, str | None], Entry] = {}
    for row in table.rows:
        if not {"file", "class"} <= row.cells.keys():
            findings[Finding.SKIPPED].append(f"{row.where}: the file or the class is empty")
            continue
        split = split_in_name(row.cells.get("split", path.stem))
        if "split" in row.cells and split is None:
            raise UserError(f"{row.where}: the split is {row.cells['split']!r}; write train, val or test.")
        images = folder.images_for(path, row.cells["file"], split)
        if not images:
            findings[Finding.ORPHANS].append(f"{row.where}: {row.cells['file']}")
        for image in images:
            entry = entries.setdefault((image, split), Entry(path, image, split=split, film=row.cells.get("film")))
            if all(shape.name != row.cells["class"] for shape in entry.shapes):
                entry.shapes.append(Shape(row.cells["class"], extent=Extent.IMAGE))
    return list(entries.values())
