"""LF-YOLO's building blocks. Each maps (N, in_channels, H, W) to (N, out_channels, H, W)."""

from collections.abc import Sequence
from typing import Any

import torch
from mmdet.registry import MODELS
from torch import Tensor, nn
from torch.nn.utils.fusion import fuse_conv_bn_eval

from weld_mm.networks.folding import pointwise_conv


class _Relayout(torch.autograd.Function):
    """Changes a tensor's order in memory, and its gradient's too."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, order: torch.memory_format, gradient_order: torch.memory_format) -> Tensor:
        ctx.gradient_order = gradient_order
        return x.contiguous(memory_format=order)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None, None]:
        return gradient.contiguous(memory_format=ctx.gradient_order), None, None


class ConvBN(nn.Module):
    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: int = 1,
        activation: nn.Module | None = None,
        dilation: int = 1,
        groups: int = 1,
    ) -> None:
        super().__init__()
        padding = dilation * (kernel_size // 2)
        self.conv = nn.Conv2d(in_channels, out_channels, kernel_size, 1, padding, dilation, groups, bias=False)
        self.bn = nn.BatchNorm2d(out_channels, eps=1e-3, momentum=0.03)
        self.activation = activation or nn.Identity()

    def forward(self, x: Tensor) -> Tensor:
        x = self.conv(x)
        if self.training and x.is_cpu and x.shape[1] % 8 and not x.is_contiguous():
            # In channels-last order, BN on such a channel count is not vectorised, and takes a third of a step.
            planar = _Relayout.apply(x, torch.contiguous_format, torch.channels_last)
            return _Relayout.apply(self.activation(self.bn(planar)), torch.channels_last, torch.contiguous_format)
        return self.activation(self.bn(x))

    def folded(self) -> nn.Module:
        return nn.Sequential(fuse_conv_bn_eval(self.conv, self.bn), self.activation)

    def as_matrix(self) -> tuple[Tensor, Tensor]:
        """A 1×1 conv and its BN as a matrix (out, in) and a bias."""
        conv = fuse_conv_bn_eval(self.conv, self.bn)
        assert conv.bias is not None
        return conv.weight.flatten(1), conv.bias


def cbl(in_channels: int, out_channels: int, kernel_size: int = 1) -> ConvBN:
    """The paper's conv, BN and leaky ReLU."""
    return ConvBN(in_channels, out_channels, kernel_size, nn.LeakyReLU(0.1, inplace=True))


@MODELS.register_module()
class GDConv(nn.Module):
    """Ghost-dilated conv: a 1×1 conv gives half of the channels, and a dilated depthwise conv of those the rest."""

    def __init__(self, in_channels: int, out_channels: int, dilation: int) -> None:
        super().__init__()
        if out_channels % 2:
            raise ValueError(f"A Ghost conv needs an even number of output channels, not {out_channels}.")
        half = out_channels // 2
        self.primary = ConvBN(in_channels, half, 1, nn.ReLU(inplace=True))
        self.cheap = ConvBN(half, half, 3, nn.ReLU(inplace=True), dilation, groups=half)

    def forward(self, x: Tensor) -> Tensor:
        primary = self.primary(x)
        return torch.cat([primary, self.cheap(primary)], dim=1)


@MODELS.register_module()
class GhostConv(GDConv):
    def __init__(self, in_channels: int, out_channels: int) -> None:
        super().__init__(in_channels, out_channels, dilation=1)


@MODELS.register_module()
class EFE(nn.Module):
    """Efficient feature extraction: project, expand to twice the channels, project back, and add.

    Args:
        split_ratio: The share of channels that pass the expansion by. 0 is the paper's "no STM".
        ghost: False expands with a plain 3×3 conv.
    """

    def __init__(self, in_channels: int, out_channels: int, split_ratio: float = 0.25, ghost: bool = True) -> None:
        super().__init__()
        self.passed = 2 * round(out_channels * split_ratio / 2)
        taken, grown = out_channels - self.passed, 2 * out_channels - self.passed
        self.enter = ConvBN(in_channels, out_channels)
        self.expand = GhostConv(taken, grown) if ghost else ConvBN(taken, grown, 3, nn.ReLU(inplace=True))
        self.leave = ConvBN(2 * out_channels, out_channels)

    def forward(self, x: Tensor) -> Tensor:
        u = self.enter(x)
        passed, taken = u.split([self.passed, u.shape[1] - self.passed], dim=1)
        return u + self.leave(torch.cat([passed, self.expand(taken)], dim=1))

    def folded(self) -> nn.Module:
        """Neither projection has an activation, so they, the split and the residual merge into their neighbours."""
        if not isinstance(self.expand, GhostConv):
            self.enter, self.expand, self.leave = self.enter.folded(), self.expand.folded(), self.leave.folded()  # type: ignore[assignment]
            return self
        (enter, enter_bias), (leave, leave_bias) = self.enter.as_matrix(), self.leave.as_matrix()
        primary, primary_bias = self.expand.primary.as_matrix()
        cut = self.passed
        from_input = enter + leave[:, :cut] @ enter[:cut]
        return _FoldedEFE(
            primary=pointwise_conv(primary @ enter[cut:], primary_bias + primary @ enter_bias[cut:]),
            cheap=self.expand.cheap.folded(),
            leave=pointwise_conv(
                torch.cat([from_input, leave[:, cut:]], dim=1),
                enter_bias + leave_bias + leave[:, :cut] @ enter_bias[:cut],
            ),
        )


class _FoldedEFE(nn.Module):
    def __init__(self, primary: nn.Module, cheap: nn.Module, leave: nn.Module) -> None:
        super().__init__()
        self.primary, self.cheap, self.leave = primary, cheap, leave

    def forward(self, x: Tensor) -> Tensor:
        primary = self.primary(x).relu_()
        return self.leave(torch.cat([x, primary, self.cheap(primary)], dim=1))


@MODELS.register_module()
class RMF(nn.Module):
    """Reinforced multiscale feature: the input and its max pools, each through several GDConvs, all concatenated.

    Args:
        pool_sizes: Odd and rising. Empty is the paper's "no SPP".
        dilations: One GDConv for each, halving the channels. Empty is "no GDConv".
    """

    def __init__(
        self, in_channels: int, pool_sizes: Sequence[int] = (5, 9, 13), dilations: Sequence[int] = (1, 5, 9)
    ) -> None:
        super().__init__()
        # Each pool is taken of the one before, with a window that adds up to the same.
        steps = [size - before + 1 for before, size in zip((1, *pool_sizes), pool_sizes, strict=False)]
        self.pools = nn.ModuleList(nn.MaxPool2d(step, 1, step // 2) for step in steps)
        half = 2 * (in_channels // 4)
        self.branches = nn.ModuleList(
            nn.ModuleList(GDConv(in_channels, half, dilation) for dilation in dilations) for _ in range(len(steps) + 1)
        )
        self.out_channels = len(self.branches) * (len(dilations) * half or in_channels)

    def forward(self, x: Tensor) -> Tensor:
        pyramid = [x]
        for pool in self.pools:
            pyramid.append(pool(pyramid[-1]))
        outputs = [
            conv(level) for level, branch in zip(pyramid, self.branches, strict=True) for conv in branch.children()
        ]
        return torch.cat(outputs or pyramid, dim=1)


def scaled(channels: int, width: float) -> int:
    return max(8, 8 * round(channels * width / 8))
