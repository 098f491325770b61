"""Lets MMDetection run on mmcv-lite, with the few compiled ops that it needs taken from torchvision.

Full mmcv no longer builds against current torch, and `mmdet.models` cannot be imported without `mmcv._ext`.
"""

import sys
from collections.abc import Callable
from importlib import import_module
from importlib.machinery import ModuleSpec
from importlib.util import find_spec
from types import ModuleType
from typing import Any

import torch
from torch import Tensor
from torchvision import ops

Pair = tuple[int, int]


class _Extension(ModuleType):
    def __getattr__(self, name: str) -> Callable[..., Any]:
        if name.startswith("__"):
            raise AttributeError(name)

        def needs_compiled_mmcv(*args: Any, **kwargs: Any) -> None:
            raise NotImplementedError(f"The op {name!r} needs compiled mmcv, and only mmcv-lite is installed.")

        return needs_compiled_mmcv

    @staticmethod
    def nms(boxes: Tensor, scores: Tensor, iou_threshold: float, offset: int) -> Tensor:
        return ops.nms(boxes.float() + boxes.new_tensor([0, 0, offset, offset]), scores.float(), iou_threshold)


def _roi_align(
    features: Tensor,
    rois: Tensor,
    size: Pair,
    scale: float = 1,
    samples: int = 0,
    mode: str = "avg",
    aligned: bool = True,
) -> Tensor:
    if mode != "avg":
        raise NotImplementedError("RoIAlign with max pooling needs compiled mmcv.")
    return ops.roi_align(features, rois.to(features.dtype), size, scale, samples, aligned)


def _deform_conv2d(
    features: Tensor, offset: Tensor, weight: Tensor, stride: Pair, padding: Pair, dilation: Pair, *inferred: Any
) -> Tensor:
    return _modulated_deform_conv2d(features, offset, None, weight, None, stride, padding, dilation)


def _modulated_deform_conv2d(
    features: Tensor,
    offset: Tensor,
    mask: Tensor | None,
    weight: Tensor,
    bias: Tensor | None,
    stride: Pair,
    padding: Pair,
    dilation: Pair,
    *inferred: Any,
) -> Tensor:
    # torchvision crashes the process on an offset that is NaN, as in a run that has diverged.
    return ops.deform_conv2d(features, offset.nan_to_num(0, 0, 0), weight, bias, stride, padding, dilation, mask)


def _sigmoid_focal_loss(
    logits: Tensor, labels: Tensor, gamma: float, alpha: float, weight: Tensor | None, reduction: str
) -> Tensor:
    """The label one past the last class is the background."""
    if weight is not None:
        raise NotImplementedError("Class weights in the focal loss need compiled mmcv.")
    targets = labels[:, None] == torch.arange(logits.shape[1], device=labels.device)
    loss = ops.sigmoid_focal_loss(logits, targets.to(logits.dtype), alpha, gamma)
    return loss if reduction == "none" else loss.sum() / (len(logits) if reduction == "mean" else 1)


def install() -> None:
    """Leaves a compiled mmcv alone."""
    if "mmcv._ext" in sys.modules or find_spec("mmcv._ext"):
        return
    extension = _Extension("mmcv._ext")
    extension.__spec__ = ModuleSpec("mmcv._ext", None)
    sys.modules["mmcv._ext"] = extension
    for module, name, stand_in in (
        ("roi_align", "roi_align", _roi_align),
        ("deform_conv", "deform_conv2d", _deform_conv2d),
        ("modulated_deform_conv", "modulated_deform_conv2d", _modulated_deform_conv2d),
        ("focal_loss", "sigmoid_focal_loss", _sigmoid_focal_loss),
    ):
        setattr(import_module(f"mmcv.ops.{module}"), name, stand_in)
        setattr(import_module("mmcv.ops"), name, stand_in)
