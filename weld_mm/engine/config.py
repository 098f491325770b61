"""Loads a config, and reads our own sections of it."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from mmengine.config import Config

from weld_mm.compat import config_bases
from weld_mm.errors import UserError
from weld_mm.model_record import Parsed, parse
from weld_mm.zoo import find_config


def load_config(name_or_path: str | Path, overrides: Mapping[str, Any] | None = None) -> Config:
    """A config is the user's own Python program, and is run as such."""
    path = find_config(name_or_path)
    config_bases.install()
    try:
        config = Config.fromfile(str(path))
    except Exception as error:
        raise UserError(f"The config {path} cannot be loaded: {type(error).__name__}: {error}") from error
    if "model" not in config:
        raise UserError(f"The config {path} defines no model.")
    apply_overrides(config, overrides or {})
    return config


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
