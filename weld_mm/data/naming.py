"""What the names of files and folders tell: the split, and the film that a tile was cut from."""

import re
from collections.abc import Iterable

_SPLIT_WORDS = {
    "train": "train", "training": "train",
    "val": "val", "valid": "val", "validation": "val",
    "test": "test", "testing": "test",
}  # fmt: skip
_ROLE = (
    r"(?:jpeg)?images?|imgs?|labels?|masks?|annotations?|anns?|xmls?|jsons?|txts?|gt|ground[ _-]?truths?"
    r"|segmentationclass"
)
# The whole name must say so: "test_coupons" is no split.
_SPLIT_FOLDER = re.compile(
    rf"(?:(?:{_ROLE}|obj)[ _-])?({'|'.join(_SPLIT_WORDS)})(?:[ _-]?(?:\d.*|set|data|{_ROLE}))?", re.IGNORECASE
)
_ROLE_FOLDER = re.compile(_ROLE, re.IGNORECASE)

_TILE_SUFFIXES = re.compile(
    r"""(?P<film>.+?)(?:
        _Img\d+_A\d+_S\d+.*                       # RIAWELC
        | _?\[\d+\]\[\d+\]
        | _(?:png|jpe?g|bmp|tiff?)\.rf\.[0-9a-z]+  # Roboflow's augmented copies
        | (?:_\d+){4}                             # SAHI's slices
        | [_-]x\d+[_-]?y\d+ | [_-]y\d+[_-]?x\d+ | [_-]r(?:ow)?\d+[_-]?c(?:ol)?\d+
        | [_-](?:tile|patch|crop|slice)(?:[_-]?\d+)+
    )""",
    re.IGNORECASE | re.VERBOSE,
)
_DATE = re.compile(r"(?:19|20)\d\d_[01]\d_[0-3]\d")


def split_of_folders(folders: Iterable[str]) -> str | None:
    """The innermost folder that is named after a split decides."""
    found = [_SPLIT_WORDS[match[1].lower()] for name in folders if (match := _SPLIT_FOLDER.fullmatch(name))]
    return found[-1] if found else None


def split_in_name(stem: str) -> str | None:
    """For a label file such as instances_val2017.json."""
    found = {_SPLIT_WORDS[word] for word in re.findall(r"[a-z]+", stem.lower()) if word in _SPLIT_WORDS}
    return found.pop() if len(found) == 1 else None


def own_folders(folders: Iterable[str]) -> tuple[str, ...]:
    """The folders that are named after neither a split nor a kind of file."""
    return tuple(name for name in folders if not (_ROLE_FOLDER.fullmatch(name) or _SPLIT_FOLDER.fullmatch(name)))


def film_of_tile(stem: str) -> str | None:
    match = _TILE_SUFFIXES.fullmatch(stem)
    # Four numbers may also be the end of a date and time.
    if match is None or (_DATE.search(stem) and re.fullmatch(r"(?:_\d+){4}", stem[match.end("film") :])):
        return None
    return film_of_tile(match["film"]) or match["film"]
