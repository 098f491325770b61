"""Average precision, by COCO's 101-point rule."""

import numpy as np

from weld_mm.scoring.matching import Matches

RECALLS = np.linspace(0, 1, 101)


def interpolated_precision(right: np.ndarray, defects: float, weights: np.ndarray | None = None) -> np.ndarray:
    """The best precision at each of RECALLS or beyond, for calls in order of score that count `weights` times each."""
    weights = np.ones(len(right)) if weights is None else weights
    hits = np.cumsum(right * weights)
    precision = hits / np.cumsum(weights).clip(min=1)
    best_from_here = np.append(np.maximum.accumulate(precision[::-1])[::-1], 0)
    return best_from_here[np.searchsorted(hits / defects, RECALLS, side="left")]


def precision_curve(matches: Matches, label: int, iou_index: int = 0) -> np.ndarray:
    """The class must have labels."""
    return interpolated_precision(matches.right[matches.labels == label, iou_index], matches.defects[label])


def average_precisions(matches: Matches, iou_index: int = 0) -> dict[int, float]:
    """For each class that has labels."""
    labelled = np.flatnonzero(matches.defects).tolist()
    return {label: float(precision_curve(matches, label, iou_index).mean()) for label in labelled}
