"""The Wilcoxon signed-rank test, exact under ties and zeros, and Holm's correction."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import stats

_MOST_EXACT_PAIRS = 500  # beyond this the normal approximation is as good, and much quicker


@dataclass(frozen=True)
class SignedRank:
    wins: int
    ties: int
    losses: int
    # One-sided: the chance of so great a lead if neither were better.
    p: float
    # The matched-pairs rank-biserial correlation, from -1 (always worse) to 1 (always better).
    effect: float


def signed_rank(first: Sequence[float], second: Sequence[float]) -> SignedRank:
    """Tests whether `first` is the greater. Equal pairs are left out, as Wilcoxon did."""
    # Rounded, since 0.3 - 0.2 and 0.2 - 0.1 are a tie.
    differences = np.subtract(first, second).round(12)
    ties, differences = int((differences == 0).sum()), differences[differences != 0]
    if not len(differences):
        return SignedRank(0, ties, 0, 1.0, 0.0)
    # Tied ranks end in a half, so doubled they are whole numbers.
    ranks = (2 * stats.rankdata(np.abs(differences))).astype(int)
    wins, lead = int((differences > 0).sum()), ranks[differences > 0].sum()
    if len(ranks) > _MOST_EXACT_PAIRS:
        p = stats.wilcoxon(differences, alternative="greater", method="approx").pvalue
    else:
        chances = np.ones(1)
        for rank in ranks:
            chances = (np.pad(chances, (0, rank)) + np.pad(chances, (rank, 0))) / 2
        p = chances[lead:].sum()
    return SignedRank(wins, ties, len(ranks) - wins, min(float(p), 1.0), float(2 * lead / ranks.sum() - 1))


def holm(p_values: Sequence[float]) -> list[float]:
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(np.asarray(p_values)[order] * np.arange(len(order), 0, -1))
    return adjusted.clip(max=1).tolist()
