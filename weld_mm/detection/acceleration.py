"""Makes any MMDetection detector faster, without changing its weights or its state dict."""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn

from weld_mm.detection.folding import fold


def cpu_has_bfloat16() -> bool:
    """In hardware. Emulated, it is slower than float32."""
    return torch.backends.mkldnn.is_available() and torch.cpu._is_avx512_bf16_supported()


@dataclass
class _FastFeatures:
    """Stands in for `extract_feat`. The head stays in float32, where boxes need the precision."""

    detector: Any
    bfloat16: bool

    def __call__(self, images: Tensor) -> tuple[Tensor, ...]:
        images = images.contiguous(memory_format=torch.channels_last)
        with torch.autocast("cpu", torch.bfloat16, enabled=self.bfloat16):
            features = type(self.detector).extract_feat(self.detector, images)
        # MMDetection's heads would drop such scores one by one, and so call the tile sound.
        if not self.detector.training and features[0].sum().isnan():
            raise FloatingPointError("The network's features are not numbers, so its weights or input are damaged.")
        return tuple(level.float() if self.bfloat16 else level for level in features)


def _widen_single_pixels(conv: nn.Module, inputs: tuple[Tensor]) -> Tensor:
    """oneDNN's bfloat16 gradient of a strided conv over one pixel is garbage. Zeros beside it change no output."""
    height, width = inputs[0].shape[-2:]
    return (
        nn.functional.pad(inputs[0], (0, int(width == 1), 0, int(height == 1))) if 1 in (height, width) else inputs[0]
    )


def accelerate(detector: Any, allow_bfloat16: bool) -> bool:
    """In place: channels-last, and bfloat16 where the CPU has it. Returns whether that is used."""
    bfloat16 = allow_bfloat16 and next(detector.parameters()).device.type == "cpu" and cpu_has_bfloat16()
    detector.to(memory_format=torch.channels_last)
    detector.extract_feat = _FastFeatures(detector, bfloat16)
    for module in detector.modules():
        if bfloat16 and detector.training and isinstance(module, nn.Conv2d) and module.stride == (2, 2):
            module.register_forward_pre_hook(_widen_single_pixels)
    return bfloat16


def prediction_copy(detector: Any, allow_bfloat16: bool) -> Any:
    """Folded and accelerated. Training, cost and explanations go on using the original."""
    fast = fold(detector)
    if accelerate(fast, allow_bfloat16):
        # Cast once, rather than by autocast at every call.
        for part in (fast.backbone, getattr(fast, "neck", None) or nn.Identity()):
            for module in part.modules():
                if isinstance(module, nn.Conv2d):
                    module.bfloat16()
    return fast
