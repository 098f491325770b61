"""Reads a backbone's channel counts and strides off a trial run, so that nobody has to work them out."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

from weld_mm.errors import UserError
from weld_mm.networks.descriptions import Description, build_model, without_initial_weights

_PROBE_SIDE = 256


@torch.no_grad()
def probe(module: nn.Module, inputs: Sequence[Tensor] | None = None) -> list[Tensor]:
    """A backbone's features of a blank image, or a neck's of those."""
    module.train(False)
    outputs = module(torch.zeros(1, 3, _PROBE_SIDE, _PROBE_SIDE) if inputs is None else inputs)
    module.train(True)
    return list(outputs)


def _strides(features: Sequence[Tensor]) -> list[int]:
    return [round(_PROBE_SIDE / level.shape[-1]) for level in features]


def feature_levels(features: Sequence[Tensor], wanted: Sequence[int]) -> list[int]:
    """The index of the deepest feature at each wanted stride."""
    level_of = {stride: level for level, stride in enumerate(_strides(features))}
    if not set(wanted) <= set(level_of):
        raise ValueError(
            f"it needs features at strides {list(wanted)}, and the backbone's out_indices give {list(level_of)}"
        )
    return [level_of[stride] for stride in wanted]


def with_fitted_channels(description: Description, origin: str) -> Description:
    """Sets the neck's `in_channels` in one of MMDetection's detectors, and checks that the strides suit its head."""
    neck = description.get("neck")
    if not isinstance(neck, dict) or neck["type"] not in ("FPN", "PAFPN", "YOLOV3Neck", "SSDNeck"):
        return description
    features = probe(build_model(without_initial_weights(description["backbone"]), origin))
    try:
        return description | _fitted_parts(description, [level.shape[1] for level in features], _strides(features))
    except ValueError as error:
        raise UserError(f"The model in {origin} cannot be built: {error}") from None


def _fitted_parts(description: Description, channels: list[int], strides: list[int]) -> dict[str, Any]:
    neck, head = description["neck"], description.get("rpn_head") or description["bbox_head"]
    wanted = sorted(head.get("anchor_generator", head).get("strides") or head.get("point_strides") or strides)
    # A pyramid may start above the backbone's first level; the other necks take every level that they are given.
    start = strides.index(wanted[0]) if "FPN" in neck["type"] and wanted[0] in strides else 0
    used = strides[start:]
    count = len(used) if "FPN" in neck["type"] else len(neck["in_channels"])
    if used != wanted[:count]:
        raise ValueError(
            f"it needs features at strides {wanted[:count]}, and the backbone's out_indices give {strides}"
        )
    if neck["type"] == "YOLOV3Neck":
        return {"neck": neck | {"in_channels": channels[::-1]}}
    if neck["type"] == "SSDNeck":
        every_level = [*channels, *neck["out_channels"][len(channels) :]]
        fitted_neck = neck | {"in_channels": channels, "out_channels": every_level}
        return {"neck": fitted_neck, "bbox_head": head | {"in_channels": every_level}}
    return {"neck": neck | {"in_channels": channels, "start_level": start}}
