"""From a tile's candidate boxes to its calls: threshold, suppression and voting."""

import cv2
import numpy as np
from msgspec import Struct

from weld_mm.radiograph.calls import Calls
from weld_mm.radiograph.geometry import box_iou

_CANDIDATES_PER_CALL = 50  # where the calls are capped


class Selection(Struct, frozen=True, forbid_unknown_fields=True):
    """A model's `test_cfg`."""

    score_thr: float = 0.01
    iou_threshold: float = 0.45
    # From this overlap, candidates are averaged into a call's box.
    vote_iou: float | None = None
    # Without it, one flaw is one call.
    per_class: bool = False
    max_per_img: int | None = None

    def calls(self, boxes: np.ndarray, class_scores: np.ndarray, width: int, height: int) -> Calls:
        """(N, 4) and (N, classes) → the calls, best first."""
        if np.isnan(class_scores.sum()):
            raise FloatingPointError("The network's output is not a number, so its weights or input are damaged.")
        rows, labels = np.divmod(np.flatnonzero(class_scores >= self.score_thr), class_scores.shape[1])
        if not len(rows):
            return Calls.concatenate([])
        if not self.per_class:
            is_best = labels == class_scores[rows].argmax(axis=1)
            rows, labels = rows[is_best], labels[is_best]
        boxes = boxes[rows].astype(np.float64).clip(0, [width, height] * 2)
        candidates = Calls(boxes, class_scores[rows, labels].astype(np.float64), labels)
        # Moved apart by class, boxes of different classes cannot suppress each other.
        corners = boxes[:, :2] + self.per_class * (width + height) * labels[:, None]
        kept = cv2.dnn.NMSBoxes(
            np.hstack([corners, boxes[:, 2:] - boxes[:, :2]]),
            class_scores[rows, labels],
            0,
            self.iou_threshold,
            top_k=_CANDIDATES_PER_CALL * (self.max_per_img or 0),
        )
        calls = candidates[np.array(kept, int)[: self.max_per_img]]
        if not self.vote_iou:
            return calls
        votes = (box_iou(calls.boxes, boxes) > self.vote_iou) * (calls.labels[:, None] == labels) * candidates.scores**2
        totals = votes.sum(axis=1, keepdims=True)
        # A box without area overlaps nothing, not even itself.
        return calls.with_boxes(np.where(totals > 0, votes @ boxes / totals.clip(min=1e-12), calls.boxes))
