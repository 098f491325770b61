"""WeldVGG's convolutional blocks. Its dense layers are MMPretrain's `StackedLinearClsHead`."""

from collections.abc import Sequence
from typing import Any

from mmengine.model import BaseModule
from mmpretrain.registry import MODELS
from torch import Tensor, nn


@MODELS.register_module()
class WeldVGG(BaseModule):
    """Blocks of two 3×3 convs with ReLU and a 2×2 max pool, one block for each of `channels`."""

    def __init__(
        self,
        channels: Sequence[int] = (64, 128, 256, 512),
        in_channels: int = 3,
        init_cfg: dict[str, Any] | None = None,
    ) -> None:
        super().__init__(init_cfg)
        self.blocks = nn.Sequential(*map(_block, (in_channels, *channels), channels))

    def forward(self, images: Tensor) -> tuple[Tensor]:
        """(N, in_channels, H, W) → (N, channels[-1], H / 2 ** blocks, W / 2 ** blocks)."""
        return (self.blocks(images),)


def _block(in_channels: int, out_channels: int) -> nn.Module:
    first, second = (nn.Conv2d(count, out_channels, 3, padding=1) for count in (in_channels, out_channels))
    for conv in (first, second):
        # The paper names no initialisation. With torch's own, eight convs without BN pass on almost no signal.
        nn.init.kaiming_normal_(conv.weight, mode="fan_out", nonlinearity="relu")
        assert conv.bias is not None
        nn.init.zeros_(conv.bias)
    # ReLU and max pooling commute, and in this order the second ReLU has a quarter of the pixels.
    return nn.Sequential(first, nn.ReLU(inplace=True), second, nn.MaxPool2d(2), nn.ReLU())


@MODELS.register_module()
class FlattenNeck(nn.Module):
    def forward(self, features: tuple[Tensor, ...]) -> tuple[Tensor]:
        """(N, C, H, W) → (N, C × H × W)."""
        return (features[-1].flatten(1),)
