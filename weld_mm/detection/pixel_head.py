"""The head of our own detector."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import msgspec
import numpy as np
import torch
from mmdet.registry import MODELS
from mmdet.structures import DetDataSample
from mmengine.model import BaseModule
from mmengine.structures import InstanceData
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy, pixel_shuffle, softplus
from torchvision.ops import roi_align

from weld_mm.detection.films import UNLABELLED
from weld_mm.radiograph.defect_maps import CLASS_STRIDE, STRIDE, DefectMaps
from weld_mm.radiograph.outlining import Outlining

Options = dict[str, Any]
_PRIOR_LOGIT = -5.0
_LEAST_WEIGHT = 30  # of defect cells a tile, by which the loss of a batch with few defects is divided
_BOX_SAMPLES = 16


@MODELS.register_module()
class PixelHead(BaseModule):
    """Gives the fields of `DefectMaps`. Outlines are learnt only near defects, so a faint one is drawn at full size.

    Args:
        in_channels: Those of the features at strides 4 and 8.
        test_cfg: The fields of `Outlining`.
    """

    takes_bfloat16 = True

    def __init__(
        self,
        num_classes: int,
        in_channels: Sequence[int],
        dice_weight: float = 1.0,
        class_weight: float = 0.4,
        train_cfg: Options | None = None,
        test_cfg: Options | None = None,
    ) -> None:
        super().__init__()
        self.num_classes, self.dice_weight, self.class_weight = num_classes, dice_weight, class_weight
        self.outlining = msgspec.convert(dict(test_cfg or {}), Outlining)
        self.defects = nn.Conv2d(in_channels[0], 2 * (4 // STRIDE) ** 2, 1)
        self.classes = nn.Conv2d(in_channels[1], num_classes, 1)
        assert self.defects.bias is not None
        nn.init.constant_(self.defects.bias[:4], _PRIOR_LOGIT)

    def forward(self, features: Sequence[Tensor]) -> tuple[tuple[Tensor, Tensor]]:
        """Logits: (N, 2, H/2, W/2) and (N, classes, H/8, W/8)."""
        with torch.autocast("cpu", torch.bfloat16, enabled=features[0].dtype == torch.bfloat16):
            return ((pixel_shuffle(self.defects(features[0]), 4 // STRIDE), self.classes(features[1])),)

    def loss(self, features: Sequence[Tensor], samples: Sequence[DetDataSample]) -> dict[str, Tensor]:
        ((logits, class_logits),) = self(features)
        truths = [sample.gt_sem_seg for sample in samples]
        share, weight, near, label = (
            torch.stack([truth.get(name) for truth in truths]) for name in ("share", "weight", "near", "label")
        )
        present, covered = logits.float().chunk(2, dim=1)
        positives = (share * weight).sum() + _LEAST_WEIGHT * len(samples)
        chances, cells = present.sigmoid() * weight, near.nonzero(as_tuple=True)
        errors = partial(binary_cross_entropy_with_logits, reduction="sum")
        losses = {
            "loss_pixels": errors(present, share, weight) / positives,
            "loss_outline": 0.5 * errors(covered[cells], share[cells], weight[cells]) / positives,
            "loss_dice": self.dice_weight * (1 - 2 * (chances * share).sum() / (chances.sum() + positives)),
            "loss_class": self.class_weight * self._class_loss(class_logits.float(), label, weight),
        }
        boxes = [sample.ignored_instances.bboxes for sample in samples]
        if any(map(len, boxes)):
            losses["loss_boxes"] = _box_loss(logits.float(), boxes)
        return losses

    def _class_loss(self, class_logits: Tensor, label: Tensor, weight: Tensor) -> Tensor:
        image, _, row, column = places = (label != UNLABELLED).nonzero(as_tuple=True)
        step = CLASS_STRIDE // STRIDE
        errors = cross_entropy(class_logits[image, :, row // step, column // step], label[places], reduction="none")
        weights = torch.where(weight[places] > 0, weight[places], 1)
        return (errors * weights).sum() / weights.sum().clamp(min=1)

    def logit_of(self, maps: Sequence[Tensor], box: Sequence[float], label: int) -> Tensor:
        """The defect and class logits, summed, of the first image's surest cell in that box."""
        x1, y1, x2, y2 = (int(side) // STRIDE for side in box)
        cells = maps[0][0, 0, y1 : y2 + 1, x1 : x2 + 1]
        row, column = divmod(int(cells.argmax()), cells.shape[1])
        step = CLASS_STRIDE // STRIDE
        return cells[row, column] + maps[1][0].log_softmax(0)[label, (y1 + row) // step, (x1 + column) // step]

    def predict(
        self, features: Sequence[Tensor], samples: Sequence[DetDataSample], rescale: bool = False
    ) -> list[InstanceData]:
        """Each image on its own, as MMDetection's tools expect. A film is outlined only once its maps are joined."""
        results = []
        for logits, class_logits, sample in zip(*(each.float() for each in self(features)[0]), samples, strict=True):
            maps = DefectMaps(logits.detach().cpu().numpy(), class_logits.detach().cpu().numpy())
            height, width = sample.img_shape[:2]
            calls = self.outlining.calls(maps, width, height)
            calls = calls.scaled(1 / np.array(sample.scale_factor)) if rescale else calls
            boxes, scores = logits.new_tensor(calls.boxes), logits.new_tensor(calls.scores)
            results.append(
                InstanceData(bboxes=boxes, scores=scores, labels=torch.from_numpy(calls.labels).to(boxes.device))
            )
        return results


def _box_loss(logits: Tensor, boxes: list[Tensor]) -> Tensor:
    """A defect reaches all four sides of its box, so each row and each column of the box holds some of it."""
    inside = roi_align(logits, boxes, _BOX_SAMPLES, 1 / STRIDE, sampling_ratio=-1, aligned=True)[:, 0]
    return (softplus(-inside.amax(dim=1)).mean() + softplus(-inside.amax(dim=2)).mean()) / 2
