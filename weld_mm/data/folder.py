"""One walk over a user's folder, and the pairing of label files with the images in it."""

import os
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from itertools import takewhile
from operator import eq
from pathlib import Path, PureWindowsPath

from weld_mm.data.naming import own_folders, split_of_folders
from weld_mm.errors import UserError
from weld_mm.files import RESULTS_MARK
from weld_mm.radiograph.reading import IMAGE_SUFFIXES, looks_like_image

_LITTER = {"thumbs.db", "desktop.ini", "__macosx", "__pycache__", "$recycle.bin"}
_TEXT_SUFFIXES = {".txt", ".json", ".xml", ".csv", ".tsv", ".yaml", ".yml", ".names", ".xls", ".md"}

# (split, the other folders in lower case): equal for train/images/a and labels/train/a.
Place = tuple[str | None, tuple[str, ...]]


class Folder:
    def __init__(self, root: Path) -> None:
        if not root.is_dir():
            raise UserError(f"{root} is not a folder." if root.exists() else f"The folder {root} does not exist.")
        self.root = root
        self._depth = len(root.parts)
        self.images: list[Path] = []
        self.others: list[Path] = []
        for path in _walk(root):
            is_image = path.suffix.lower() not in _TEXT_SUFFIXES and looks_like_image(path)
            (self.images if is_image else self.others).append(path)
        self._index()

    def _index(self) -> None:
        self._by_stem: dict[str, dict[Place, list[Path]]] = defaultdict(dict)
        for path in self.images:
            self._by_stem[_stem(path.name)].setdefault(self.place(path), []).append(path)
        self._image_places = {place for places in self._by_stem.values() for place in places}

    def set_aside(self, images: list[Path]) -> None:
        """For image files that turn out to be labels."""
        taken = set(images)
        self.images = [path for path in self.images if path not in taken]
        self.others += images
        self._index()

    def files(self, *suffixes: str) -> list[Path]:
        return [path for path in self.others if path.suffix.lower() in suffixes]

    @property
    def unknown_files(self) -> list[Path]:
        """Neither radiographs, nor masks, nor text."""
        return [path for path in self.others if path.suffix.lower() not in _TEXT_SUFFIXES | IMAGE_SUFFIXES]

    def folders_of(self, path: Path) -> tuple[str, ...]:
        return path.parts[self._depth : -1] if path.parts[: self._depth] == self.root.parts else ()

    def place(self, path: Path) -> Place:
        return _place(self.folders_of(path))

    def split_of(self, path: Path) -> str | None:
        return self.place(path)[0]

    def has_stem(self, stem: str) -> bool:
        return stem.casefold() in self._by_stem

    def images_for(self, label_file: Path, written_name: str, split: str | None = None) -> list[Path]:
        """The image that a label file means by `written_name`, which may be a path from another machine.

        Several are returned only for one picture in several file formats; none if the image is not here.
        """
        written = PureWindowsPath(written_name.strip())
        places = self._by_stem.get(_stem(written.name), {})
        label_split, label_folders = self.place(label_file)
        written_split, written_folders = _place(tuple(part for part in written.parent.parts if part != ".."))
        split = written_split or split or label_split
        found = places.get((split, label_folders + written_folders)) or self._nearest(
            places, label_file, written, split, written_folders
        )
        same_name = [path for path in found if path.name == written.name]
        return same_name or [path for path in found if path.name.casefold() == written.name.casefold()] or found

    def _nearest(
        self,
        places: dict[Place, list[Path]],
        label_file: Path,
        written: PureWindowsPath,
        split: str | None,
        written_folders: tuple[str, ...],
    ) -> list[Path]:
        label_folders = self.place(label_file)[1]
        ranked: dict[tuple[int, bool, int], list[Place]] = defaultdict(list)
        for place in places:
            image_split, image_folders = place
            shared_start = _shared(image_folders, label_folders)
            # A label that lies among images belongs to those, not to a namesake on another branch.
            elsewhere = shared_start < len(label_folders) and self.place(label_file) in self._image_places
            if (split and image_split and split != image_split) or elsewhere:
                continue
            ranked[_shared(image_folders[::-1], written_folders[::-1]), image_split == split, shared_start].append(
                place
            )
        if not ranked:
            return []
        best = ranked[max(ranked)]
        if len(best) > 1:
            first, second = (places[place][0] for place in best[:2])
            raise UserError(f"{label_file}: {written.name} could be {first} or {second}. Give each folder on its own.")
        return places[best[0]]


@cache
def _place(folders: tuple[str, ...]) -> Place:
    return split_of_folders(folders), tuple(name.casefold() for name in own_folders(folders))


def _stem(name: str) -> str:
    """Only an image extension is cut off: a DICOM file's name may be a dotted number."""
    stem, suffix = os.path.splitext(name.casefold())
    return stem if suffix in IMAGE_SUFFIXES else stem + suffix


def _shared(first: tuple[str, ...], second: tuple[str, ...]) -> int:
    """The number of folders that both start with."""
    return sum(1 for _ in takewhile(bool, map(eq, first, second)))


def _walk(root: Path) -> Iterator[Path]:
    def refuse(error: OSError) -> None:
        raise UserError(f"{error.filename} cannot be listed: {error.strerror}")

    for parent, folders, files in os.walk(root, onerror=refuse, followlinks=True):
        here = Path(parent)
        # A link back to a folder above would be followed for ever.
        is_loop = here != root and here.is_symlink() and here.parent.resolve().is_relative_to(here.resolve())
        if is_loop or (RESULTS_MARK in files and here != root):
            folders.clear()
            continue
        folders[:] = sorted(name for name in folders if not _is_litter(name))
        yield from (here / name for name in sorted(files) if not _is_litter(name))


def _is_litter(name: str) -> bool:
    return name.startswith((".", "~$")) or name.lower() in _LITTER
