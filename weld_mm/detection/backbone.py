"""LF-YOLO's backbone."""

from collections.abc import Sequence
from typing import Any

from mmdet.registry import MODELS
from mmengine.model import BaseModule
from torch import Tensor, nn

from weld_mm.detection.blocks import EFE, RMF, cbl, scaled

_STEM_CHANNELS = 16
# (channels at width 1, EFE blocks) for strides 2, 4, 8, 16 and 32
_STAGES = ((32, 1), (64, 2), (128, 4), (256, 4), (512, 2))


@MODELS.register_module()
class LFYOLOBackbone(BaseModule):
    """Five stages of a max pool and EFE blocks, with RMF after the last.

    Args:
        width: The paper's factor n.
        out_indices: The stages whose features are returned; stage i has stride 2 ** (i + 1).
        efe: Options of every `EFE`.
        rmf: Options of the `RMF`.
    """

    def __init__(
        self,
        width: float = 1.0,
        out_indices: Sequence[int] = (2, 3, 4),
        efe: dict[str, Any] | None = None,
        rmf: dict[str, Any] | None = None,
        init_cfg: dict[str, Any] | None = None,
    ) -> None:
        super().__init__(init_cfg)
        self.out_indices = tuple(out_indices)
        self.stem = cbl(3, _STEM_CHANNELS, 3)
        stages, channels = [], _STEM_CHANNELS
        for full_width, depth in _STAGES:
            stage = nn.Sequential(nn.MaxPool2d(3, 2, 1))
            for _ in range(depth):
                stage.append(EFE(channels, scaled(full_width, width), **(efe or {})))
                channels = scaled(full_width, width)
            stages.append(stage)
        stages[-1].append(RMF(channels, **(rmf or {})))
        self.stages = nn.ModuleList(stages[: max(self.out_indices) + 1])

    def forward(self, images: Tensor) -> tuple[Tensor, ...]:
        """(N, 3, H, W) → one (N, C, H / stride, W / stride) for each of `out_indices`."""
        x, outputs = self.stem(images), []
        for index, stage in enumerate(self.stages):
            x = stage(x)
            if index in self.out_indices:
                outputs.append(x)
        return tuple(outputs)
