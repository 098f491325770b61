"""Which anchors learn which boxes."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from mmdet.registry import TASK_UTILS
from torch import Tensor


@dataclass(frozen=True)
class Positives:
    """One level's positive samples; each tensor has one row for each."""

    box: Tensor  # index into the batch's boxes
    anchor: Tensor
    cell: Tensor  # column, row


def side_ratios(sizes: Tensor, anchors: Tensor) -> Tensor:
    """(N, 2) and (M, 2) → (N, M): the factor by which the worse side differs."""
    ratios = sizes[:, None].clamp(min=1e-3) / anchors[None]
    return torch.maximum(ratios, 1 / ratios).amax(dim=-1)


@TASK_UTILS.register_module()
class AnchorRatioAssigner:
    """A box goes to the anchors whose sides are within `max_ratio` of its own, and always to its best anchor.

    Args:
        neighbours: Use the two cells nearest to the centre as well as the centre's own.
    """

    def __init__(self, max_ratio: float = 4.0, neighbours: bool = False) -> None:
        self.max_ratio, self.neighbours = max_ratio, neighbours

    def assign(
        self, boxes: Tensor, anchors: Tensor, strides: Sequence[int], shapes: Sequence[Sequence[int]]
    ) -> list[Positives]:
        """`anchors` is (levels, anchors, 2) and `shapes` each level's (rows, columns)."""
        ratios = side_ratios(boxes[:, 2:] - boxes[:, :2], anchors.flatten(0, 1))
        chosen = (ratios < self.max_ratio) | (ratios == ratios.amin(dim=1, keepdim=True))
        centres = (boxes[:, :2] + boxes[:, 2:]) / 2
        positives = []
        for level, stride, (rows, columns) in zip(chosen.split(anchors.shape[1], dim=1), strides, shapes, strict=True):
            box, anchor = level.nonzero(as_tuple=True)
            position, last = centres[box] / stride, box.new_tensor([columns - 1, rows - 1])
            cell = torch.minimum(position.long().clamp(min=0), last)
            if self.neighbours:
                towards = torch.where(position - cell < 0.5, -1, 1)
                cell = torch.cat([cell, *(cell + towards * axis for axis in torch.eye(2).to(cell))])
                inside = ((cell >= 0) & (cell <= last)).all(dim=1)
                box, anchor, cell = box.repeat(3)[inside], anchor.repeat(3)[inside], cell[inside]
            positives.append(Positives(box, anchor, cell))
        return positives
