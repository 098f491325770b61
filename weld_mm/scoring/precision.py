"""Average precision, by COCO's 101-point rule."""

import numpy as np

from weld_mm.scoring.matching import Matches

RECALLS = np.linspace(0, 1, 101)


def precision_curve(matches: Matches, label: int, iou_index: int = 0) -> np.ndarray:
    """The best precision at each of RECALLS or beyond. The class must have labels."""
    hits = np.cumsum(matches.right[matches.labels == label, iou_index])
    precision = hits / np.arange(1, len(hits) + 1)
    best_from_here = np.append(np.maximum.accumulate(precision[::-1])[::-1], 0)
    return best_from_here[np.searchsorted(hits / matches.defects[label], RECALLS, side="left")]


def average_precisions(matches: Matches, iou_index: int = 0) -> dict[int, float]:
    """For each class that has labels."""
    labelled = np.flatnonzero(matches.defects).tolist()
    return {label: float(precision_curve(matches, label, iou_index).mean()) for label in labelled}
