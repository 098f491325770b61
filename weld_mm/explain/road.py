"""ROAD: how much more a prediction suffers without a map's most relevant pixels than without its least."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from weld_mm.explain.imputation import impute

PERCENTILES = (20, 40, 60, 80)
NOISE = 0.01  # on the filled pixels, in the network's normalised units


@dataclass(frozen=True)
class Road:
    score: float
    # That of a random map of the same coarseness, which a meaningful score should exceed.
    random_score: float


def removal_masks(saliency: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """(2 × percentiles, H, W): least relevant first, and then most relevant first. Ties are broken at random."""
    shuffled = rng.permutation(saliency.size)
    ranks = np.empty(saliency.size, int)
    ranks[shuffled[np.argsort(saliency.ravel()[shuffled], kind="stable")]] = np.arange(saliency.size)
    # As many as lie below that percentile of a map without ties.
    kept = [-(-percentile * (saliency.size - 1) // 100) for percentile in PERCENTILES]
    return np.array([side >= count for side in (saliency.size - 1 - ranks, ranks) for count in kept]).reshape(
        -1, *saliency.shape
    )


def road_combined(
    grey: np.ndarray,
    saliency: np.ndarray,
    confidence: Callable[[np.ndarray, np.ndarray], np.ndarray],
    rng: np.random.Generator,
) -> float:
    """`confidence` takes filled images and their masks, both (N, H, W), and gives the class's N probabilities."""
    masks = removal_masks(saliency, rng)
    least_first, most_first = confidence(np.array([impute(grey, mask) for mask in masks]), masks).reshape(2, -1)
    return float(least_first.mean() - most_first.mean()) / 2
