"""Splits that are written down: our split file, and the image lists of VOC and Darknet."""

from collections import defaultdict
from pathlib import Path
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct

from weld_mm.data.folder import Folder
from weld_mm.data.formats.entries import reading
from weld_mm.data.formats.json_files import read_json
from weld_mm.data.naming import split_of_folders
from weld_mm.data.records import Finding, Findings
from weld_mm.errors import UserError
from weld_mm.files import read_text, write_json

SPLIT_FILE_NAME = "weld_mm_split.json"
SPLIT_FILE_VERSION = 1


class Placement(Struct):
    file: str  # relative to the data folder, with "#2" after it for a second frame
    digest: str  # so that a renamed image keeps its place
    split: Literal["train", "val", "test"]
    # Kept so that a new tile of a held-out film is held out even when the older tiles are gone.
    origins: list[str] = []


class SplitFile(Struct):
    version: int
    seed: Annotated[int, Meta(ge=0)]
    fractions: dict[str, Annotated[float, Meta(ge=0, le=1)]]
    images: list[Placement]

    @classmethod
    def empty(cls) -> "SplitFile":
        return cls(SPLIT_FILE_VERSION, 0, {"train": 0.7, "val": 0.15, "test": 0.15}, [])

    def with_settings(self, seed: int | None, val: float | None, test: float | None) -> "SplitFile":
        """For the images still to be placed. None keeps a setting."""
        val, test = (
            self.fractions.get(name, 0) if new is None else new for name, new in (("val", val), ("test", test))
        )
        if not (val >= 0 and test >= 0 and val + test < 1):
            raise UserError("--val and --test are shares from 0, and must add up to less than 1.")
        fractions = {"train": round(1 - val - test, 9), "val": val, "test": test}
        return SplitFile(SPLIT_FILE_VERSION, self.seed if seed is None else seed, fractions, self.images)

    @classmethod
    def read(cls, path: Path) -> "SplitFile":
        if not path.is_file():
            raise UserError(f"The split file {path} does not exist.")
        content = read_json(path, cls, "split")
        if content.version > SPLIT_FILE_VERSION:
            raise UserError(f"{path} was written by a newer weld_mm (version {content.version}). Upgrade weld_mm.")
        return content

    def write(self, path: Path) -> None:
        write_json(path, msgspec.to_builtins(self))


def split_lists(folder: Folder) -> list[Path]:
    return [
        path
        for path in folder.files(".txt")
        if split_of_folders([path.stem]) and not folder.has_stem(path.stem) and not folder.split_of(path)
    ]


def listed_splits(folder: Folder, findings: Findings) -> dict[Path, set[str]]:
    splits = defaultdict(set)
    lists = split_lists(folder)
    # VOC has a set of lists for each task; Main is detection's.
    for path in [path for path in lists if path.parent.name == "Main"] or lists:
        with reading(path, findings):
            for name in filter(None, map(str.strip, read_text(path).splitlines())):
                images = folder.images_for(path, name)
                if not images:
                    findings[Finding.ORPHANS].append(f"{path}: {name}")
                for image in images:
                    splits[image].add(str(split_of_folders([path.stem])))
    return splits
