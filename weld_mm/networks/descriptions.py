"""Builds a network from its plain description, whether a config's or a checkpoint's."""

import re
from collections.abc import Callable
from typing import Any

from mmdet.registry import MODELS, TASK_UTILS
from mmengine.config import ConfigDict
from mmengine.registry import DefaultScope, Registry
from torch import nn

from weld_mm.errors import UserError

Description = dict[str, Any]
_SCOPES = ("mmdet", "mmpretrain", "mmengine")
_OTHER_TYPES = {"nms", "soft_nms", "RoIAlign"}  # mmcv's ops, which are looked up outside any registry
_WEIGHT_KEYS = ("init_cfg", "pretrained", "checkpoint_path", "pretrained_cfg", "pretrained_cfg_overlay")


def _edited(value: Any, edit: Callable[[Description], Description]) -> Any:
    """A copy, with `edit` applied to every dict in it."""
    if isinstance(value, dict):
        return {key: _edited(item, edit) for key, item in edit(value).items()}
    return type(value)(_edited(item, edit) for item in value) if isinstance(value, list | tuple) else value


def with_classes(description: Description, count: int) -> Description:
    edited = _edited(description, lambda part: part | {"num_classes": count} if "num_classes" in part else part)
    return edited | {"backbone": description["backbone"]}


def without_initial_weights(description: Description) -> Description:
    """Such a model can be built without reading or downloading anything."""
    return _edited(description, lambda part: {key: item for key, item in part.items() if key not in _WEIGHT_KEYS})


def require_registered_names(description: Description, origin: str) -> None:
    """A registry imports whatever name it does not know, so a description from a file is checked first."""

    def check(part: Description) -> Description:
        scopes = description.get("_scope_", "mmdet"), part.get("_scope_")
        if "type" in part and not any(_is_registered(part["type"], scope) for scope in _SCOPES if scope in scopes):
            raise UserError(
                f"{origin} names {part['type']!r}, which is not a registered part of a model. "
                "If it is your own, register it and list its module in the config's custom_imports."
            )
        # Names only: no path or address to load from, and no expression for the few classes that call eval().
        texts = [text for item in part.values() for text in _as_list(item) if isinstance(text, str)]
        odd = [text for text in texts if not re.fullmatch(r"[\w.-]*", text)]
        if odd or part.get("_scope_", "mmdet") not in _SCOPES:
            raise UserError(
                f"{origin} holds {(odd or [part['_scope_']])[0]!r} in its model, where only names may stand."
            )
        return part

    _edited(description, check)


def _as_list(value: Any) -> list[Any]:
    return [leaf for item in value for leaf in _as_list(item)] if isinstance(value, list | tuple) else [value]


def _is_registered(name: Any, default_scope: str) -> bool:
    if not isinstance(name, str):
        return False
    scope, _, bare = name.rpartition(".")
    if scope not in ("", *_SCOPES):
        return False
    roots: list[Registry] = [MODELS.parent, TASK_UTILS.parent]
    registries = [child for root in roots if (child := root.children.get(scope or default_scope)) is not None]
    for registry in registries:
        registry.import_from_location()
    if scope in ("", "mmengine"):
        registries += roots
    return name in _OTHER_TYPES or any(bare in registry.module_dict for registry in registries)


def build_model(description: Description, origin: str) -> nn.Module:
    with DefaultScope.overwrite_default_scope("mmdet"):
        try:
            return MODELS.build(ConfigDict(description))
        except (TypeError, ValueError, KeyError, AssertionError, RuntimeError, ImportError, OSError) as error:
            raise UserError(f"The model in {origin} cannot be built: {error}") from error
