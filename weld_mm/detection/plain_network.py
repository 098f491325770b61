"""The backbone and neck of our own detector: dense 3×3 convs, which a CPU runs nearest to its peak."""

from collections.abc import Sequence
from itertools import pairwise

from mmcv.cnn import ConvModule
from mmdet.registry import MODELS
from torch import Tensor, nn
from torch.nn.functional import interpolate


def _conv(before: int, after: int, kernel: int = 3, stride: int = 1) -> ConvModule:
    return ConvModule(before, after, kernel, stride, (kernel - stride + 1) // 2, norm_cfg={"type": "BN"})


@MODELS.register_module()
class WeldBackbone(nn.Module):
    """Four stages, at strides 4 to 32. Each shrinks the image and then applies `depths` more convs.

    The first goes to stride 4 at once: a layer at stride 2 would take two fifths of a training step.
    """

    def __init__(self, channels: Sequence[int] = (32, 48, 64, 96), depths: Sequence[int] = (2, 1, 1, 2)) -> None:
        super().__init__()
        entries = [_conv(3, channels[0], 6, 4), *(_conv(*pair, stride=2) for pair in pairwise(channels))]
        self.stages = nn.ModuleList(
            nn.Sequential(entry, *(_conv(width, width) for _ in range(depth)))
            for entry, width, depth in zip(entries, channels, depths, strict=True)
        )

    def forward(self, images: Tensor) -> tuple[Tensor, ...]:
        features = [images]
        for stage in self.stages:
            features.append(stage(features[-1]))
        return tuple(features[1:])


@MODELS.register_module()
class TopDownNeck(nn.Module):
    """Adds each level to the next finer one, and gives the two finest.

    Args:
        channels: For each level but the coarsest. By default the backbone's own, which needs no lateral convs.
    """

    def __init__(self, in_channels: Sequence[int], channels: Sequence[int] | None = None) -> None:
        super().__init__()
        widths = list(channels or in_channels[:-1])
        self.laterals = nn.ModuleList(
            _conv(before, after, 1) if channels else nn.Identity()
            for before, after in zip(in_channels[:-1], widths, strict=True)
        )
        coarser = [*widths[1:], in_channels[-1]]
        self.narrowings = nn.ModuleList(_conv(before, after, 1) for before, after in zip(coarser, widths, strict=True))
        self.mixers = nn.ModuleList(_conv(width, width) for width in widths)

    def forward(self, features: Sequence[Tensor]) -> tuple[Tensor, Tensor]:
        outputs = [features[-1]]
        for level in reversed(range(len(self.mixers))):
            from_above = interpolate(self.narrowings[level](outputs[-1]), scale_factor=2)
            outputs.append(self.mixers[level](self.laterals[level](features[level]) + from_above))
        return outputs[-1], outputs[-2]
