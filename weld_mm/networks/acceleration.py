"""Makes any detector or classifier faster, without changing its weights or its state dict."""

import copy
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn

from weld_mm.networks.folding import fold


def cpu_has_bfloat16() -> bool:
    """In hardware. Emulated, it is slower than float32."""
    return torch.backends.mkldnn.is_available() and torch.cpu._is_avx512_bf16_supported()


@dataclass
class _FastFeatures:
    """Stands in for `extract_feat`. The head gets float32, which boxes need, unless it says that it does not."""

    model: Any
    bfloat16: bool

    def __call__(self, images: Tensor, **options: Any) -> tuple[Tensor, ...]:
        images = images.contiguous(memory_format=torch.channels_last)
        with torch.autocast("cpu", torch.bfloat16, enabled=self.bfloat16):
            features = type(self.model).extract_feat(self.model, images, **options)
        # MMDetection's heads would drop such scores one by one, and so call the tile sound.
        if not self.model.training and features[0].sum().isnan():
            raise FloatingPointError("The network's features are not numbers, so its weights or input are damaged.")
        if isinstance(features, Tensor):
            return features.float()  # type: ignore[return-value]
        if not self.bfloat16 or getattr(getattr(self.model, "bbox_head", None), "takes_bfloat16", False):
            return tuple(features)
        return tuple(level.float() for level in features)


def _widen_single_pixels(conv: nn.Module, inputs: tuple[Tensor]) -> Tensor:
    """oneDNN's bfloat16 gradient of a strided conv over one pixel is garbage. Zeros beside it change no output."""
    height, width = inputs[0].shape[-2:]
    return (
        nn.functional.pad(inputs[0], (0, int(width == 1), 0, int(height == 1))) if 1 in (height, width) else inputs[0]
    )


def accelerate(model: Any, allow_bfloat16: bool) -> bool:
    """In place: channels-last, and bfloat16 where the CPU has it. Returns whether that is used."""
    bfloat16 = allow_bfloat16 and next(model.parameters()).device.type == "cpu" and cpu_has_bfloat16()
    model.to(memory_format=torch.channels_last)
    model.extract_feat = _FastFeatures(model, bfloat16)
    for module in model.modules():
        if bfloat16 and model.training and isinstance(module, nn.Conv2d) and module.stride == (2, 2):
            module.register_forward_pre_hook(_widen_single_pixels)
    return bfloat16


def plain_copy(model: Any) -> Any:
    """In evaluation mode and float32, with no gradients of its own: for explaining and exporting."""
    plain = copy.deepcopy(model).eval().requires_grad_(False)
    vars(plain).pop("extract_feat", None)
    return plain


def prediction_copy(model: Any, allow_bfloat16: bool) -> Any:
    """Folded and accelerated. Training, cost and explanations go on using the original."""
    fast = fold(model)
    if accelerate(fast, allow_bfloat16):
        # Cast once, rather than by autocast at every call.
        for part in (fast.backbone, getattr(fast, "neck", None) or nn.Identity()):
            for module in part.modules():
                if isinstance(module, nn.Conv2d):
                    module.bfloat16()
    return fast
