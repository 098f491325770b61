"""Parameters and multiply-adds, counted one way for every model."""

import copy
from typing import Any

import torch
from mmdet.structures import DetDataSample
from mmengine.config import Config
from torch.utils.flop_counter import FlopCounterMode

from weld_mm.engine.config import config_name, section
from weld_mm.engine.models import described_model
from weld_mm.model_record import Tiling
from weld_mm.networks.descriptions import build_model


def _deformable_conv_flops(features: torch.Size, weight: torch.Size, *others: Any, out_shape: torch.Size) -> int:
    return 2 * out_shape.numel() * weight[1:].numel()


def model_cost(config: Config, input_size: int | None = None, classes: int | None = None) -> dict[str, Any]:
    """Counts convolutions and matrix products on one square image. BN, activations and NMS are not counted."""
    size = input_size or section(config, "tiling", Tiling).input_size
    # A two-stage model's count depends on how many proposals its random weights leave.
    torch.manual_seed(0)
    config = copy.deepcopy(config)
    config.merge_from_dict({"tiling.input_size": size})
    model = build_model(described_model(config, classes), config.filename).eval()
    sample = DetDataSample(metainfo={"img_shape": (size, size), "ori_shape": (size, size), "scale_factor": (1.0, 1.0)})
    formulas = {torch.ops.torchvision.deform_conv2d: _deformable_conv_flops}
    with torch.no_grad(), FlopCounterMode(display=False, custom_mapping=formulas) as counter:
        model(torch.zeros(1, config.get("preprocessing", {}).get("channels", 3), size, size), [sample], mode="tensor")
    flops = counter.get_total_flops()
    params = sum(parameter.numel() for parameter in model.parameters())
    return {"config": config_name(config), "input_size": size, "params": params, "macs": flops // 2, "flops": flops}
