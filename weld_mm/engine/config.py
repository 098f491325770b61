"""Loads a config, and reads our own sections of it."""

import os
import sys
from collections.abc import Mapping
from importlib import import_module
from pathlib import Path
from typing import Any, Literal

from mmengine.config import Config

from weld_mm.compat import config_bases
from weld_mm.errors import UserError
from weld_mm.model_record import Parsed, parse
from weld_mm.zoo import find_config

_INPUT_KINDS: dict[str, Literal["film", "tile"]] = {"TileDataset": "film", "LabelledTiles": "tile"}


def load_config(name_or_path: str | Path, overrides: Mapping[str, Any] | None = None, needs: str = "model") -> Config:
    """A config is the user's own Python program, and is run as such."""
    path = find_config(name_or_path)
    config_bases.install()
    try:
        config = Config.fromfile(str(path), import_custom_modules=False)
        _import_custom_modules(config, path)
    except Exception as error:
        raise UserError(f"The config {path} cannot be loaded: {type(error).__name__}: {error}") from error
    if needs == "model" and "classical" in config:
        raise UserError(f"{path.stem} is a classical model, which runs in a study: `weld-mm study weldvgg_folds`.")
    if needs and needs not in config:
        raise UserError(f"The config {path} defines no {needs}.")
    apply_overrides(config, overrides or {})
    return config


def _import_custom_modules(config: Config, path: Path) -> None:
    """The user's own modules may lie beside the config, and may import MMDetection's."""
    names = config.get("custom_imports", {}).get("imports", [])
    if own := [name for name in ([names] if isinstance(names, str) else names) if not name.startswith("weld_mm.")]:
        import_module("weld_mm.networks")
        folder = str(path.resolve().parent)
        sys.path += [place for place in (folder, os.getcwd()) if place not in sys.path]
        for name in own:
            import_module(name)


def apply_overrides(config: Config, overrides: Mapping[str, Any]) -> None:
    for key, value in overrides.items():
        # mmengine would add a misspelt name without a word, and the run would ignore it.
        if key.partition(".")[0] not in config:
            raise UserError(f"--cfg-options {key}: the config has no {key.partition('.')[0]!r}.")
        try:
            config.merge_from_dict({key: value})
        except (KeyError, TypeError) as error:
            raise UserError(f"--cfg-options {key}: {error}") from None


def plain(value: Any) -> Any:
    """Ordinary dicts and lists in place of mmengine's."""
    if isinstance(value, Mapping):
        return {key: plain(item) for key, item in value.items()}
    return type(value)(map(plain, value)) if isinstance(value, list | tuple) else value


def section(config: Config, name: str, kind: type[Parsed]) -> Parsed:
    return parse(plain(config.get(name, {})), kind, f"The config's `{name}`")


def config_name(config: Config) -> str:
    return Path(config.filename).stem


def input_kind(config: Config) -> Literal["film", "stock", "tile"]:
    """Whole films for a detector, tiles for a classifier, or one of MMDetection's own data sets."""
    return _INPUT_KINDS.get(config.get("train_dataloader", {}).get("dataset", {}).get("type"), "stock")


def require_runnable(config: Config) -> None:
    needed = ("data", "tiling", "train_dataloader", "optim_wrapper", "randomness", "cpu_bfloat16")
    if missing := [name for name in needed if name not in config]:
        raise UserError(
            f"{config.filename} lacks {', '.join(missing)}. Start from a zoo config, or from its _base_ files."
        )
