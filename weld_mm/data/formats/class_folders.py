"""One folder for each class, perhaps inside one folder for each split."""

import re
from collections.abc import Iterator
from pathlib import Path

from weld_mm.data.folder import Folder
from weld_mm.data.formats.entries import Entry, Shape
from weld_mm.data.naming import own_folders
from weld_mm.data.records import Extent, Findings
from weld_mm.data.vocabulary import is_known

_UNLABELLED = re.compile(r"un(?:labell?ed|sorted)", re.IGNORECASE)


def label_files(folder: Folder) -> list[Path]:
    """The class folders themselves. One alone counts only if it is named like a defect."""
    if _UNLABELLED.fullmatch(folder.root.resolve().name):
        return []
    classes = {image.parent: name for image in folder.images if (name := _class_of(folder, image))}
    names = set(classes.values())
    return list(classes) if len(names) > 1 or any(map(is_known, names)) else []


def read(folder: Folder, files: list[Path], findings: Findings) -> Iterator[Entry]:
    class_folders = set(files)
    for image in folder.images:
        if image.parent in class_folders and (name := _class_of(folder, image)):
            yield Entry(image.parent, image, [Shape(name, extent=Extent.IMAGE)])


def _class_of(folder: Folder, image: Path) -> str | None:
    """The innermost folder that is named like a defect or, failing that, the innermost."""
    names = own_folders(folder.folders_of(image))
    if not names or any(_UNLABELLED.fullmatch(name) for name in names):
        return None
    return next((name for name in reversed(names) if is_known(name)), names[-1])
