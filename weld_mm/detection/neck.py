"""LF-YOLO's neck."""

from collections.abc import Sequence
from typing import Any

import torch
from mmdet.registry import MODELS
from mmengine.model import BaseModule
from torch import Tensor, nn
from torch.nn.functional import interpolate

from weld_mm.detection.blocks import GhostConv, cbl, scaled


@MODELS.register_module()
class LFYOLONeck(BaseModule):
    """A top-down pyramid over strides 8, 16 and 32. Every level comes out with 256 × `width` channels."""

    def __init__(self, in_channels: Sequence[int], width: float = 1.0, init_cfg: dict[str, Any] | None = None) -> None:
        super().__init__(init_cfg)
        if len(in_channels) != 3:
            raise ValueError(f"LFYOLONeck takes the three levels of strides 8, 16 and 32, not {len(in_channels)}.")
        fine, middle, coarse = in_channels
        to_fine, to_middle, to_coarse, out = (scaled(channels, width) for channels in (128, 256, 512, 256))

        def branch(channels: int, inner: int) -> nn.Module:
            return nn.Sequential(cbl(channels, inner), GhostConv(inner, 2 * inner), cbl(2 * inner, out))

        self.coarse = branch(coarse, to_coarse)
        self.coarse_to_middle = cbl(coarse, to_middle)
        self.middle = branch(to_middle + middle, to_middle)
        self.middle_to_fine = cbl(to_middle + middle, to_fine)
        self.fine = branch(to_fine + fine, to_fine)

    def forward(self, features: Sequence[Tensor]) -> tuple[Tensor, ...]:
        fine, middle, coarse = features
        middle = _join(self.coarse_to_middle(coarse), middle)
        fine = _join(self.middle_to_fine(middle), fine)
        return self.fine(fine), self.middle(middle), self.coarse(coarse)


def _join(coarser: Tensor, finer: Tensor) -> Tensor:
    return torch.cat([interpolate(coarser, size=finer.shape[-2:], mode="nearest"), finer], dim=1)
