import numpy as np
import pytest
from scipy import stats
from sklearn import metrics

from weld_mm.scoring.tile_scores import Tile, TileScores
from weld_mm.scoring.wilcoxon import holm, signed_rank


@pytest.mark.parametrize("seed", range(12))
def test_p_values_equal_scipys_permutation_test_under_ties_and_zeros(seed):
    first, second = np.random.default_rng(seed).integers(0, 4, (2, 8))
    expected = stats.wilcoxon(first, second, alternative="greater", method=stats.PermutationMethod())
    assert signed_rank(first / 10, second / 10).p == pytest.approx(expected.pvalue)


@pytest.mark.parametrize(("pairs", "method"), [(30, "exact"), (600, "approx")])
def test_p_values_equal_scipys_without_ties(pairs, method):
    first, second = np.random.default_rng(pairs).random((2, pairs))
    expected = stats.wilcoxon(first, second, alternative="greater", method=method).pvalue
    assert signed_rank(first, second).p == pytest.approx(expected)


def test_ten_wins_and_ten_ties():
    wins, ties = signed_rank(np.arange(10) + 1, np.arange(10)), signed_rank([0.5] * 10, [0.5] * 10)
    assert (wins.p, wins.effect, wins.wins) == (1 / 1024, 1, 10)
    assert (ties.p, ties.effect, ties.ties) == (1, 0, 10)


def test_holm():
    assert holm([0.04, 0.01, 0.03, 0.7]) == pytest.approx([0.09, 0.04, 0.09, 0.7])


@pytest.mark.parametrize("seed", range(8))
def test_figures_equal_scikit_learns(seed):
    rng, names = np.random.default_rng(seed), ["crack", "porosity", "slag", "sound"]
    truth, probabilities = rng.integers(0, 3 + seed % 2, 40), rng.dirichlet(np.ones(4) * [1, 1, 0.1, 1], 40)
    figures = TileScores([Tile("f", names[label], "a") for label in truth], names, probabilities).figures()
    predicted = probabilities.argmax(axis=1)
    for average in ("macro", "weighted"):
        expected = metrics.precision_recall_fscore_support(
            truth, predicted, labels=np.unique(truth), average=average, zero_division=0
        )
        assert [figures[f"{average}_{name}"] for name in ("precision", "recall", "f1")] == pytest.approx(expected[:3])
    assert figures["accuracy"] == metrics.accuracy_score(truth, predicted)
    assert figures["defects_called_sound"] == ((predicted == 3) & (truth != 3)).sum()
