"""LF-YOLO's head."""

import math
from collections.abc import Sequence
from typing import Any, Literal

import msgspec
import torch
from mmdet.models.dense_heads.base_dense_head import BaseDenseHead
from mmdet.registry import MODELS, TASK_UTILS
from mmdet.structures.bbox import bbox_overlaps, get_box_tensor
from mmengine.structures import InstanceData
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, one_hot
from torchvision.ops import box_iou, complete_box_iou_loss

from weld_mm.detection.losses import LevelErrors
from weld_mm.radiograph.selection import Selection

YOLOV3_ANCHORS = (
    ((10, 13), (16, 30), (33, 23)),
    ((30, 61), (62, 45), (59, 119)),
    ((116, 90), (156, 198), (373, 326)),
)
Options = dict[str, Any]


@MODELS.register_module()
class LFYOLOHead(BaseDenseHead):
    """One 1×1 conv a level, giving each anchor a box, an objectness and class scores.

    Args:
        in_channels: One count for each level, or one for all.
        anchors: (width, height) in pixels, for each level. They are saved with the weights.
        box_loss: "iou" is the paper's equation 7; "ciou" is what its released model was trained with.
        train_cfg: `assigner`.
        test_cfg: The fields of `Selection`.
    """

    anchors: Tensor

    def __init__(
        self,
        num_classes: int,
        in_channels: Sequence[int] | int,
        anchors: Sequence[Sequence[Sequence[float]]] = YOLOV3_ANCHORS,
        strides: Sequence[int] = (8, 16, 32),
        box_loss: Literal["ciou", "iou"] = "ciou",
        loss: Options | None = None,
        train_cfg: Options | None = None,
        test_cfg: Options | None = None,
        init_cfg: Options | None = None,
    ) -> None:
        super().__init__(init_cfg)
        if box_loss not in ("ciou", "iou"):
            raise ValueError(f"box_loss is 'ciou' or 'iou', not {box_loss!r}.")
        self.num_classes, self.strides, self.box_loss = num_classes, tuple(strides), box_loss
        self.selection = msgspec.convert(dict(test_cfg or {}), Selection)
        self.assigner = TASK_UTILS.build((train_cfg or {}).get("assigner") or {"type": "AnchorRatioAssigner"})
        self.weigh_errors = MODELS.build(loss or {"type": "YOLOMeanLoss"})
        self.register_buffer("anchors", torch.tensor(anchors, dtype=torch.float32))
        channels = [in_channels] * len(strides) if isinstance(in_channels, int) else in_channels
        self.predictors = nn.ModuleList(
            self._predictor(count, len(level), stride)
            for count, level, stride in zip(channels, anchors, strides, strict=True)
        )

    def _predictor(self, channels: int, anchor_count: int, stride: int) -> nn.Conv2d:
        conv = nn.Conv2d(channels, anchor_count * (5 + self.num_classes), 1)
        assert conv.bias is not None
        bias = conv.bias.data.view(anchor_count, -1)
        bias[:, 4] += math.log(8 / (640 / stride) ** 2)  # about eight objects in an image of 640 px
        bias[:, 5:] += math.log(0.6 / (self.num_classes - 0.99))
        return conv

    def forward(self, features: Sequence[Tensor]) -> tuple[list[Tensor]]:
        """For each level, (N, rows, columns, anchors, 5 + classes) logits: x, y, width, height, objectness, classes."""
        maps = (conv(level).permute(0, 2, 3, 1) for conv, level in zip(self.predictors, features, strict=True))
        return ([level.unflatten(-1, (-1, 5 + self.num_classes)) for level in maps],)

    def decode(self, logits: Tensor, level: int, anchor: Tensor, cell: Tensor) -> Tensor:
        """(…, N, 4 or more) logits at those anchors and (column, row) cells → (…, N, 4) boxes."""
        doubled = 2 * logits[..., :4].float().sigmoid()
        centres = (doubled[..., :2] - 0.5 + cell) * self.strides[level]
        half_sizes = doubled[..., 2:] ** 2 * self.anchors[level, anchor] / 2
        return torch.cat([centres - half_sizes, centres + half_sizes], dim=-1)

    def candidates(self, maps: Sequence[Tensor]) -> tuple[Tensor, Tensor]:
        """Every anchor's box and class scores: (N, anchors, 4) and (N, anchors, classes)."""
        boxes = []
        for level, logits in enumerate(maps):
            places = (torch.arange(count, device=logits.device) for count in logits.shape[1:4])
            row, column, anchor = (axis.flatten() for axis in torch.meshgrid(*places, indexing="ij"))
            boxes.append(self.decode(logits.flatten(1, 3), level, anchor, torch.stack([column, row], dim=1)))
        chances = torch.cat([logits.flatten(1, 3)[..., 4:] for logits in maps], dim=1).float().sigmoid()
        return torch.cat(boxes, dim=1), chances[..., :1] * chances[..., 1:]

    def logit_of(self, maps: Sequence[Tensor], box: Sequence[float], label: int) -> Tensor:
        """The objectness and class logits, summed, of the first image's anchor that best gives that call."""
        boxes, scores = self.candidates(maps)
        best = (box_iou(boxes[0], boxes.new_tensor([box]))[:, 0] * scores[0, :, label]).argmax()
        return torch.cat([logits[0].flatten(0, 2) for logits in maps])[best, [4, 5 + label]].sum()

    def loss_by_feat(
        self,
        maps: Sequence[Tensor],
        batch_gt_instances: Sequence[InstanceData],
        batch_img_metas: Sequence[Options],
        batch_gt_instances_ignore: Any = None,
    ) -> dict[str, Tensor]:
        boxes = torch.cat([get_box_tensor(truth.bboxes) for truth in batch_gt_instances])
        labels = torch.cat([truth.labels for truth in batch_gt_instances])
        images = torch.cat([torch.full_like(truth.labels, index) for index, truth in enumerate(batch_gt_instances)])
        assigned = self.assigner.assign(boxes, self.anchors, self.strides, [logits.shape[1:3] for logits in maps])
        errors = []
        for level, (logits, positives) in enumerate(zip(maps, assigned, strict=True)):
            logits = logits.float()
            _, rows, columns, anchor_count, _ = logits.shape
            column, row = positives.cell.unbind(dim=1)
            places = ((images[positives.box] * rows + row) * columns + column) * anchor_count + positives.anchor
            chosen = logits.flatten(0, 3).index_select(0, places)
            predicted, wanted = self.decode(chosen, level, positives.anchor, positives.cell), boxes[positives.box]
            iou = bbox_overlaps(predicted, wanted, is_aligned=True)
            objectness = logits[..., 4]
            # Where two boxes share an anchor, the better fit counts, whatever their order.
            fit = objectness.new_zeros(objectness.numel()).scatter_reduce(0, places, iou.detach().float(), "amax")
            classes = one_hot(labels[positives.box], self.num_classes).float()
            errors.append(
                LevelErrors(
                    box=complete_box_iou_loss(predicted, wanted) if self.box_loss == "ciou" else 1 - iou,
                    objectness=binary_cross_entropy_with_logits(objectness, fit.view_as(objectness), reduction="none"),
                    classes=binary_cross_entropy_with_logits(chosen[:, 5:], classes, reduction="none"),
                )
            )
        return self.weigh_errors(errors, maps[0].shape[1] * maps[0].shape[2] * self.strides[0] ** 2)

    def predict_by_feat(
        self, maps: Sequence[Tensor], batch_img_metas: Sequence[Options], rescale: bool = False
    ) -> list[InstanceData]:
        results = []
        all_boxes, all_scores = (each.detach().cpu().numpy() for each in self.candidates(maps))
        for boxes, scores, meta in zip(all_boxes, all_scores, batch_img_metas, strict=True):
            calls = self.selection.calls(boxes, scores, *meta["img_shape"][1::-1])
            scale = tuple(meta["scale_factor"]) * 2 if rescale else 1
            fields = {"bboxes": calls.boxes / scale, "scores": calls.scores}
            found = InstanceData(**{name: self.anchors.new_tensor(values) for name, values in fields.items()})
            found.labels = torch.from_numpy(calls.labels).to(self.anchors.device)
            results.append(found)
        return results
