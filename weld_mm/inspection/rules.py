"""A user's acceptance limits, from a TOML file."""

import hashlib
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from msgspec import Meta, Struct

from weld_mm.data.vocabulary import meaning
from weld_mm.errors import UserError
from weld_mm.files import read_text
from weld_mm.model_record import parse

RULES_VERSION = 1
EVERY_CLASS = "any"
Millimetres = Annotated[float, Meta(ge=0, le=1e6)]


class OfThickness(Struct, frozen=True, forbid_unknown_fields=True):
    """`per_thickness` × thickness + `plus`, kept between `at_least` and `at_most`."""

    per_thickness: Millimetres
    plus: Millimetres = 0
    at_least: Millimetres = 0
    at_most: Millimetres = 1e6

    def __post_init__(self) -> None:
        if self.at_least > self.at_most:
            raise ValueError("at_least is more than at_most")


Limit = Millimetres | OfThickness


def millimetres(limit: Limit, thickness: float | None) -> float | None:
    """None if it depends on a thickness that is not known."""
    if not isinstance(limit, OfThickness):
        return limit
    return thickness and min(max(limit.per_thickness * thickness + limit.plus, limit.at_least), limit.at_most)


class Rule(Struct, frozen=True, forbid_unknown_fields=True):
    classes: Annotated[list[str], Meta(min_length=1)]
    name: str | None = None
    never: bool = False
    max_length: Limit | None = None
    max_width: Limit | None = None
    # The length of weld within which the next two hold.
    within: Limit | None = None
    max_summed_length: Limit | None = None
    max_count: Annotated[int, Meta(ge=0)] | None = None
    # The rule holds for thicknesses above the first, up to and including the second.
    thickness_above: Millimetres | None = None
    thickness_up_to: Millimetres | None = None

    def __post_init__(self) -> None:
        has_sums = self.max_summed_length is not None or self.max_count is not None
        if has_sums != bool(self.within):
            raise ValueError("`within`, a length above 0, goes together with max_summed_length or max_count")
        if self.never == (has_sums or self.max_length is not None or self.max_width is not None):
            raise ValueError("a rule needs either `never = true` or limits")

    @property
    def title(self) -> str:
        return self.name or ", ".join(self.classes)

    def covers(self, class_name: str) -> bool:
        return bool({EVERY_CLASS, meaning(class_name)} & set(map(meaning, self.classes)))

    def holds_at(self, thickness: float | None) -> bool | None:
        """None if that depends on a thickness that is not known."""
        if self.thickness_above is None and self.thickness_up_to is None:
            return True
        return None if thickness is None else (self.thickness_above or 0) < thickness <= (self.thickness_up_to or 1e6)


class _File(Struct, forbid_unknown_fields=True):
    rule: Annotated[list[Rule], Meta(min_length=1)]
    version: int = RULES_VERSION
    title: str | None = None


@dataclass(frozen=True)
class Rules:
    rules: tuple[Rule, ...] = ()
    title: str = "none"
    text: str = ""

    @classmethod
    def read(cls, path: Path | str) -> "Rules":
        path = Path(path)
        if not path.is_file():
            raise UserError(f"The rule file {path} does not exist.")
        text = read_text(path)
        try:
            content = _lower_keys(tomllib.loads(text))
        except (ValueError, RecursionError) as error:
            raise UserError(f"{path} is not valid TOML: {error}") from None
        if isinstance(content.get("version"), int) and content["version"] != RULES_VERSION:
            raise UserError(
                f"{path} has version {content['version']!r}, and this weld_mm reads version {RULES_VERSION}."
            )
        file = parse(content, _File, f"The rule file {path}")
        digest = hashlib.sha256(text.encode()).hexdigest()[:12]
        return cls(tuple(file.rule), f"{file.title or path.stem} ({path.name}, {digest})", text)


def _lower_keys(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_lower_keys, value))
    if not isinstance(value, dict):
        return value
    lowered = {key.lower(): _lower_keys(item) for key, item in value.items()}
    if len(lowered) < len(value):
        raise ValueError(f"two of the keys {', '.join(value)} differ only in letter case")
    return lowered
