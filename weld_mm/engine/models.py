"""The model that a config describes, and the weights that it starts from."""

import copy
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import msgspec
from mmengine.config import Config
from torch import nn

from weld_mm.classification.channels import with_fitted_head
from weld_mm.detection.channels import with_fitted_channels
from weld_mm.engine.config import input_kind, plain, section
from weld_mm.errors import UserError
from weld_mm.model_record import Preprocessing, Tiling
from weld_mm.networks.checkpoints import Checkpoint
from weld_mm.networks.descriptions import Description, build_model, with_classes, without_initial_weights
from weld_mm.networks.imagenet import fetch_imagenet_weights, load_in_order


def described_model(config: Config, classes: int | None = None, with_weights: bool = False) -> Description:
    description = plain(config.model)
    if input_kind(config) == "tile":
        size = section(config, "tiling", Tiling).input_size
        channels = section(config, "preprocessing", Preprocessing).channels
        description = with_fitted_head(description | {"_scope_": "mmpretrain"}, channels, size, config.filename)
    else:
        description = with_fitted_channels(description, config.filename)
    description = with_classes(description, classes) if classes else description
    return description if with_weights else without_initial_weights(description)


def checkpoint_for(config: Config, path: Path) -> Checkpoint:
    """Refuses one of another model than the config's."""
    checkpoint = Checkpoint.read(path)
    if input_kind(config) != checkpoint.record.preprocessing.levels:
        raise UserError(f"{path} is a checkpoint of another kind of model than {config.filename}.")
    # A classifier's head depends on its input, which may have been overridden in training.
    config = copy.deepcopy(config)
    config.preprocessing, config.tiling = msgspec.to_builtins(
        (checkpoint.record.preprocessing, checkpoint.record.tiling)
    )
    configured = described_model(config, len(checkpoint.record.classes))
    checkpoint.require_fit(build_model(configured, config.filename).state_dict(), config.filename)
    return checkpoint


@dataclass(frozen=True)
class Start:
    description: Description
    pretrained: str | None = None
    load: Callable[[nn.Module], None] | None = None
    warning: str | None = None


def fresh_start(description: Description) -> Start:
    """`init_cfg=dict(type="ImageNet", name=…)` is handled here; any other way to load weights is the backbone's own."""
    backbone = description["backbone"]
    init = backbone.get("init_cfg")
    if not (isinstance(init, dict) and init.get("type") == "ImageNet"):
        stock = init.get("checkpoint") if isinstance(init, dict) else None
        return Start(description, stock or (backbone.get("model_name") if backbone.get("pretrained") else None))
    name = init["name"]
    description = description | {"backbone": without_initial_weights(backbone)}
    weights = fetch_imagenet_weights(name)
    if weights is None:
        return Start(
            description, warning=f"The ImageNet weights {name} cannot be had, so the backbone starts at random."
        )
    return Start(description, name, lambda model: load_in_order(model.get_submodule("backbone"), weights, name))
