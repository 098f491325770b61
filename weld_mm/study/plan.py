"""What a study config asks for."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, Literal

from mmengine.config import Config
from msgspec import Meta, Struct

from weld_mm.engine.config import load_config
from weld_mm.errors import UserError

Count = Annotated[int, Meta(ge=1)]
Whole = Annotated[int, Meta(ge=0)]


class PaperRow(Struct, frozen=True, forbid_unknown_fields=True):
    """What the paper printed for a model, and the input size that it ran at."""

    mAP50: float | None = None
    macro_f1: float | None = None
    fps: float | None = None
    input_size: int | None = None


class Entry(Struct, frozen=True, forbid_unknown_fields=True):
    config: str
    name: str | None = None
    # On equal budgets, this config's training is used with the entry's backbone and neck.
    recipe: str | None = None
    options: dict[str, Any] = {}
    paper: PaperRow | None = None
    # Whether to test that this model is better than each other one.
    leader: bool = False

    @property
    def key(self) -> str:
        """The name of its folder, and the one that --only takes."""
        return Path(self.config).name.removesuffix(".py")

    @property
    def title(self) -> str:
        return self.name or self.key


class Transfer(Struct, frozen=True, forbid_unknown_fields=True):
    """Each fold's model on other folders of tiles, after fine-tuning on so many `shots` of each class."""

    dirs: list[str] = []
    required: bool = False
    shots: Annotated[tuple[Whole, ...], Meta(min_length=1)] = (0, 5, 10)
    epochs: Count = 20
    # Of the model's own learning rate.
    rate_factor: Annotated[float, Meta(gt=0)] = 1.0


class Study(Struct, frozen=True, forbid_unknown_fields=True):
    title: str
    models: list[Entry]
    task: Literal["detection", "classification"] = "detection"
    # By default detectors get equal budgets, and classifiers are scored on films that they have not seen.
    protocol: Literal["default", "paper"] = "default"
    epochs: Count | None = None
    seeds: Annotated[tuple[Whole, ...], Meta(min_length=1)] = (0,)
    # The rest is for classifiers.
    folds: Annotated[int, Meta(ge=2)] = 10
    # How many of the folds are run, if not all.
    run_folds: Count | None = None
    test_fraction: Annotated[float, Meta(gt=0, lt=1)] = 0.1
    # Whether classical models choose their settings from their grids.
    search: bool = False
    road: bool = False
    transfer: Transfer = Transfer()

    def __post_init__(self) -> None:
        keys = [entry.key.casefold() for entry in self.models]
        if len(set(keys)) < len(keys) or len(set(self.seeds)) < len(self.seeds):
            raise ValueError("two models have configs of the same file name, or a seed is given twice")
        if self.task == "classification" and len(self.seeds) > 1:
            raise ValueError("a study of classifiers repeats over folds, and takes one seed")
        if self.task == "detection" and (self.run_folds or self.search or self.road or self.transfer.dirs):
            raise ValueError("folds, search, ROAD and transfer are for studies of classifiers")


@dataclass(frozen=True)
class StudyOptions:
    """What the command line adds to a study's config. `overrides` go to every network's config."""

    data: Mapping[str, Any] = field(default_factory=dict)
    settings: Mapping[str, Any] = field(default_factory=dict)
    overrides: Mapping[str, Any] = field(default_factory=dict)
    work_dir: Path | None = None
    only: Sequence[str] = ()
    added: Sequence[str] = ()
    transfer: Sequence[str] = ()
    amp: bool = False
    dry_run: bool = False


def chosen_entries(study: Study, only: Sequence[str]) -> list[Entry]:
    """`only` holds config names, in which * stands for anything."""
    patterns = {name: re.compile(".*".join(map(re.escape, name.split("*")))) for name in only}
    for name, pattern in patterns.items():
        if not any(pattern.fullmatch(entry.key) for entry in study.models):
            raise UserError(f"--only {name}: the study has {', '.join(entry.key for entry in study.models)}.")
    return [entry for entry in study.models if not only or any(p.fullmatch(entry.key) for p in patterns.values())]


def load_beside(folder: Path, name: str) -> Config:
    """A model's config is looked for beside the study's own too."""
    return load_config(folder / name if (folder / name).is_file() else name, needs="")
