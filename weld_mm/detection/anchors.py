"""Refits a YOLO head's anchors to data that they cover badly."""

import numpy as np
import torch
from mmdet.registry import HOOKS
from mmengine.hooks import Hook
from mmengine.model import is_model_wrapper
from mmengine.runner import Runner
from scipy.cluster.vq import kmeans
from torch import Tensor

from weld_mm.detection.assignment import side_ratios


def coverage(sizes: Tensor, anchors: Tensor, max_ratio: float) -> float:
    """The share of boxes that have an anchor within `max_ratio`."""
    return float((side_ratios(sizes, anchors.flatten(0, 1)).amin(dim=1) < max_ratio).float().mean())


def refit(sizes: Tensor, anchors: Tensor) -> Tensor:
    """Clusters the sizes on a log scale. The smallest anchors go to the finest level."""
    rng = np.random.default_rng(0)
    # Jitter stands for augmentation, and gives a handful of equal boxes enough distinct points.
    points = np.log(rng.choice(sizes.clamp(min=1).numpy(), 5000)) + rng.normal(0, 0.2, (5000, 2))
    centres = np.exp(kmeans(points, anchors.shape[0] * anchors.shape[1], iter=5, seed=rng)[0])
    fitted = np.resize(centres, (anchors.numel() // 2, 2))
    return torch.from_numpy(fitted[np.argsort(fitted.prod(axis=1))]).round().clamp(min=2).to(anchors).view_as(anchors)


@HOOKS.register_module()
class FitAnchorsHook(Hook):
    def __init__(self, least_coverage: float = 0.98) -> None:
        self.least_coverage = least_coverage

    def before_train(self, runner: Runner) -> None:
        if runner.iter:
            return
        head = (runner.model.module if is_model_wrapper(runner.model) else runner.model).bbox_head
        sizes = torch.from_numpy(runner.train_dataloader.dataset.box_sizes()).float()
        anchors, ratio = head.anchors.cpu(), head.assigner.max_ratio
        before = coverage(sizes, anchors, ratio)
        if before < self.least_coverage and (after := coverage(sizes, fitted := refit(sizes, anchors), ratio)) > before:
            head.anchors.copy_(fitted)
            runner.logger.info(
                f"Refitted the anchors, which covered {before:.1%} of the boxes and now cover {after:.1%}."
            )
