"""What a study config asks for, as a list of runs that each have a complete config."""

import hashlib
import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from mmengine.config import Config
from msgspec import Meta, Struct

from weld_mm.engine.config import apply_overrides, input_kind, load_config, plain, require_runnable
from weld_mm.engine.optimisation import rescale_schedule
from weld_mm.errors import UserError
from weld_mm.files import read_text

ORDER, RESULT, TEST_FOLDER = "order.json", "result.json", "test"
PAPER_EPOCHS = 500
PAPER_HELD_OUT = 0.1


class PaperRow(Struct, frozen=True, forbid_unknown_fields=True):
    """What the paper printed for a model, and the input size that it ran at."""

    mAP50: float
    fps: float | None = None
    input_size: int | None = None


class Entry(Struct, frozen=True, forbid_unknown_fields=True):
    config: str
    name: str | None = None
    # On equal budgets, this config's training is used with the entry's backbone and neck.
    recipe: str | None = None
    options: dict[str, Any] = {}
    paper: PaperRow | None = None

    @property
    def key(self) -> str:
        """The name of its folder, and the one that --only takes."""
        return Path(self.config).name.removesuffix(".py")

    @property
    def title(self) -> str:
        return self.name or self.key


class Study(Struct, frozen=True, forbid_unknown_fields=True):
    title: str
    models: list[Entry]
    protocol: Literal["equal", "paper"] = "equal"
    # By default 30 on equal budgets, and 500 under the paper's protocol.
    epochs: Annotated[int, Meta(ge=1)] | None = None
    seeds: Annotated[tuple[Annotated[int, Meta(ge=0)], ...], Meta(min_length=1)] = (0,)

    def __post_init__(self) -> None:
        keys = [entry.key.casefold() for entry in self.models]
        if len(set(keys)) < len(keys) or len(set(self.seeds)) < len(self.seeds):
            raise ValueError("two models have configs of the same file name, or a seed is given twice")

    @property
    def epoch_count(self) -> int:
        return self.epochs or (PAPER_EPOCHS if self.protocol == "paper" else 30)


@dataclass(frozen=True)
class Run:
    entry: Entry
    seed: int
    config: Config
    folder: Path
    # Changes with anything that would change the result, so that a finished run is reused only when it may be.
    signature: str

    def __str__(self) -> str:
        return f"{self.entry.title}, seed {self.seed}"

    @property
    def result(self) -> dict[str, Any]:
        return json.loads(read_text(self.folder / RESULT))

    @property
    def is_finished(self) -> bool:
        return (self.folder / RESULT).exists() and self.result["signature"] == self.signature


def chosen_entries(study: Study, only: Sequence[str]) -> list[Entry]:
    """`only` holds config names, in which * stands for anything."""
    patterns = {name: re.compile(".*".join(map(re.escape, name.split("*")))) for name in only}
    for name, pattern in patterns.items():
        if not any(pattern.fullmatch(entry.key) for entry in study.models):
            raise UserError(f"--only {name}: the study has {', '.join(entry.key for entry in study.models)}.")
    return [entry for entry in study.models if not only or any(p.fullmatch(entry.key) for p in patterns.values())]


def entry_config(study: Study, entry: Entry, beside: Path, overrides: Mapping[str, Any]) -> Config:
    """Config files are looked for `beside` the study's own too."""

    def load(name: str) -> Config:
        return load_config(beside / name if (beside / name).is_file() else name)

    config = load(entry.config)
    require_runnable(config)
    if input_kind(config) != "film":
        raise UserError(f"{config.filename} does not read radiographs, so it cannot join a study.")
    if study.protocol == "equal" and entry.recipe:
        recipe = load(entry.recipe).to_dict()
        recipe["model"] |= {part: plain(config.model[part]) for part in ("backbone", "neck")}
        config = Config(recipe | {"custom_imports": plain(config.custom_imports)}, filename=config.filename)
    if study.protocol == "paper":
        config.preprocessing.conditioning = "none"
        if entry.paper and (size := entry.paper.input_size):
            # Whatever the usual input size would resize is resized to this one too.
            config.tiling.resize_within *= max(size / config.tiling.input_size, config.tiling.input_size / size)
            config.tiling.input_size = size
    apply_overrides(config, entry.options | dict(overrides))
    rescale_schedule(config, study.epoch_count)
    # Nothing is chosen by validation, so once at the end is enough.
    config.train_cfg.val_interval = study.epoch_count
    return config


def signature_of(config: Config, data_signature: str, amp: bool) -> str:
    content = json.dumps([config.to_dict(), data_signature, amp], sort_keys=True, default=str)
    return hashlib.sha256(content.encode()).hexdigest()[:16]
