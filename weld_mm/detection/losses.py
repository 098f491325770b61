"""Two ways to weigh a YOLO head's box, objectness and class errors."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from mmdet.registry import MODELS
from torch import Tensor, nn


@dataclass(frozen=True)
class LevelErrors:
    box: Tensor  # (positives,)
    objectness: Tensor  # (images, rows, columns, anchors)
    classes: Tensor  # (positives, classes)


def _mean(errors: Tensor) -> Tensor:
    return errors.sum() / max(errors.numel(), 1)


@MODELS.register_module()
class YOLOMeanLoss(nn.Module):
    """The released LF-YOLO's: each term is a mean over its level.

    Args:
        objectness: Its weight at 640 px; it scales with the input's area.
        classes: Its weight at 80 classes; it scales with their number.
        batch_size: The images behind one update, by which the sum is multiplied.
    """

    def __init__(
        self,
        box: float = 0.05,
        objectness: float = 1.0,
        classes: float = 0.5,
        level_balance: Sequence[float] = (4.0, 1.0, 0.4),
        batch_size: int = 64,
    ) -> None:
        super().__init__()
        self.box, self.objectness, self.classes = box, objectness, classes
        self.level_balance, self.batch_size = level_balance, batch_size

    def forward(self, levels: Sequence[LevelErrors], input_area: int) -> dict[str, Tensor]:
        balanced = [weight * level.objectness.mean() for weight, level in zip(self.level_balance, levels, strict=True)]
        terms = {
            "loss_box": (self.box, [_mean(level.box) for level in levels]),
            "loss_obj": (self.objectness * input_area / 640**2, balanced),
            "loss_cls": (self.classes * levels[0].classes.shape[1] / 80, [_mean(level.classes) for level in levels]),
        }
        return {name: self.batch_size * weight * torch.stack(means).sum() for name, (weight, means) in terms.items()}


@MODELS.register_module()
class YOLOPerPositiveLoss(nn.Module):
    """Each term is a sum, divided by the number of positives. It learns rare, small defects far sooner."""

    def __init__(self, box: float = 2.0, objectness: float = 1.0, classes: float = 0.5) -> None:
        super().__init__()
        self.box, self.objectness, self.classes = box, objectness, classes

    def forward(self, levels: Sequence[LevelErrors], input_area: int) -> dict[str, Tensor]:
        # A batch of sound tiles has no positives, and must not weigh more than the others.
        count = max(sum(len(level.box) for level in levels), 4 * len(levels[0].objectness))
        terms = {
            "loss_box": (self.box, [level.box.sum() for level in levels]),
            "loss_obj": (self.objectness, [level.objectness.sum() for level in levels]),
            "loss_cls": (self.classes, [level.classes.sum() for level in levels]),
        }
        return {name: weight * torch.stack(sums).sum() / count for name, (weight, sums) in terms.items()}
