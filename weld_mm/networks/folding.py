"""Turns a trained network into an equal but faster copy for prediction."""

import copy
from typing import TypeVar, cast

import torch
from mmcv.cnn import ConvModule, fuse_conv_bn
from mmdet.models import ResNet
from torch import Tensor, nn

Network = TypeVar("Network", bound=nn.Module)


@torch.no_grad()
def fold(network: Network) -> Network:
    """A copy in evaluation mode, in which each part that has a `folded()` method is replaced by its result."""
    result = copy.deepcopy(network).eval().requires_grad_(False)
    _fold_children(result)
    return result


def _fold_children(parent: nn.Module) -> None:
    for name, child in parent.named_children():
        folded = getattr(child, "folded", None)
        if folded is not None:
            setattr(parent, name, folded())
        elif type(child) is ResNet or (
            type(child) is ConvModule and cast(ConvModule, child).order[:2] == ("conv", "norm")
        ):
            # mmcv takes each BN to follow the conv declared before it, which is known to hold for these.
            fuse_conv_bn(child)
        else:
            _fold_children(child)


def pointwise_conv(weight: Tensor, bias: Tensor | None = None) -> nn.Conv2d:
    """A 1×1 conv from a matrix (out, in). It draws no random numbers, so folding does not disturb a seeded run."""
    conv = nn.Conv2d(weight.shape[1], weight.shape[0], 1, bias=bias is not None, device="meta")
    conv.weight = nn.Parameter(weight[..., None, None].clone(), requires_grad=False)
    if bias is not None:
        conv.bias = nn.Parameter(bias.clone(), requires_grad=False)
    return conv
