"""Telling the JSON label formats apart, and reading them into checked types."""

from pathlib import Path
from typing import TypeVar

import msgspec

from weld_mm.data.folder import Folder
from weld_mm.errors import UserError
from weld_mm.files import read_text

Parsed = TypeVar("Parsed")


def files_with_keys(folder: Folder, *keys: str) -> list[Path]:
    """Without parsing, so that a damaged file is still claimed, and then reported."""

    def has_keys(path: Path) -> bool:
        content = path.read_bytes()
        return all(f'"{key}"'.encode() in content for key in keys)

    return [path for path in folder.files(".json") if has_keys(path)]


def read_json(path: Path, kind: type[Parsed], format_name: str) -> Parsed:
    try:
        # Not strict: some tools write numbers as text.
        return msgspec.json.decode(read_text(path), type=kind, strict=False)
    except (msgspec.DecodeError, RecursionError) as error:
        raise UserError(f"{path} is not a valid {format_name} file: {error}") from None
