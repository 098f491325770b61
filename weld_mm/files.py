"""Reading text, and writing files so that a crash never leaves half of one."""

import json
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from weld_mm.errors import UserError

RESULTS_MARK = ".weld_mm_results"


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise UserError(f"{path} is not UTF-8 text. Save it as UTF-8 (in Excel: 'CSV UTF-8').") from None


@contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """Yields a temporary path, which replaces `path` once the block has ended without an error."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.partial")
    try:
        yield partial
        with partial.open("rb+") as written:
            os.fsync(written.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_pieces(path: Path, pieces: Iterable[str]) -> None:
    with atomic_path(path) as partial, partial.open("w", encoding="utf-8", newline="") as file:
        file.writelines(pieces)


def write_text(path: Path, text: str) -> None:
    write_pieces(path, [text])


def write_json(path: Path, content: Any, indent: int | None = 1) -> None:
    # ASCII, since pycocotools and others open JSON in the locale's encoding.
    write_text(path, json.dumps(content, indent=indent, allow_nan=False) + "\n")


@contextmanager
def new_folder(path: Path) -> Iterator[Path]:
    """Yields a temporary folder that becomes `path` when it is complete. Never replaces a folder with content."""
    if path.exists() and (not path.is_dir() or any(path.iterdir())):
        raise UserError(f"{path} already exists and is not empty. Choose a new folder.")
    path = path.resolve()
    partial = path.with_name(f".{path.name}.partial")
    shutil.rmtree(partial, ignore_errors=True)
    partial.mkdir(parents=True)
    try:
        yield partial
        if path.exists():
            path.rmdir()
        partial.rename(path)
    finally:
        shutil.rmtree(partial, ignore_errors=True)


def make_results_folder(path: Path) -> None:
    """Marks a new folder as ours, so that its pictures are not read as data if it lies among the user's."""
    if not path.exists():
        path.mkdir(parents=True, exist_ok=True)
        (path / RESULTS_MARK).touch()


def unique_stem(stem: str, taken: set[str]) -> str:
    """`stem`, numbered if need be so that it differs from those `taken` even on a case-blind file system."""
    candidate, number = stem, 1
    while candidate.casefold() in taken:
        number += 1
        candidate = f"{stem}~{number}"
    taken.add(candidate.casefold())
    return candidate
