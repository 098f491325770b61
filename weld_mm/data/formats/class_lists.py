"""Files that name the classes of YOLO labels or of masks."""

from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from weld_mm.errors import UserError
from weld_mm.files import read_text

Content = TypeVar("Content")
_NAMES = {"classes.txt", "labels.txt", "names.txt", "class_names.txt", "label_list.txt", "_darknet.labels"}


def is_class_list(path: Path) -> bool:
    return path.name.lower() in _NAMES or path.suffix.lower() == ".names"


def class_list(path: Path) -> dict[int, str]:
    """One name a line, counted from 0."""
    lines = [line.strip() for line in read_text(path).splitlines()]
    return dict(enumerate(line for line in lines if line and not line.startswith("#")))


def nearest(
    files: list[Path],
    folder: Path,
    read: Callable[[Path], Content],
    key: Callable[[Content], object] = lambda content: content,
) -> Content | None:
    """The content of the file that lies nearest to `folder`. Files equally near must agree on their `key`."""
    for above in (folder, *folder.parents):
        found = [path for path in files if path.parent == above] or [path for path in files if above in path.parents]
        if found:
            first = read(found[0])
            for other in found[1:]:
                if key(read(other)) != key(first):
                    raise UserError(f"{found[0]} and {other} name different classes. Remove the one that is wrong.")
            return first
    return None
