"""The table of Wilcoxon tests between a study's models."""

from collections.abc import Mapping, Sequence
from typing import Any

from weld_mm.scoring.wilcoxon import holm, signed_rank
from weld_mm.study.plan import Entry
from weld_mm.study.tables import Table

_ALPHA = 0.05
_COLUMNS = {"Model": "", "Better than": "", "Measure": "", "Wins": "d", "Ties": "d", "Losses": "d"}
_COLUMNS |= {"p": ".4f", "p, Holm": ".4f", "Effect size": "+.2f", "Significant": ""}
# measure → what the scores are paired by → the score
Paired = Mapping[str, Mapping[str, float]]


def significance_table(models: Sequence[tuple[Entry, Paired]], paired_by: str, caveat: str) -> Table | None:
    """Each leader against each other model; every pair if no leader was run."""
    leaders = [model for model in models if model[0].leader] or models
    rows: list[dict[str, Any]] = []
    for entry, own in leaders:
        for other, theirs in (model for model in models if model[0] != entry):
            for measure, scores in own.items():
                shared = [key for key in scores if key in theirs[measure]]
                test = signed_rank([scores[key] for key in shared], [theirs[measure][key] for key in shared])
                names = {"Model": entry.title, "Better than": other.title, "Measure": measure}
                counts = {"Wins": test.wins, "Ties": test.ties, "Losses": test.losses}
                rows.append({**names, **counts, "p": test.p, "Effect size": test.effect})
    if not rows:
        return None
    for measure in models[0][1]:
        family = [row for row in rows if row["Measure"] == measure]
        for row, adjusted in zip(family, holm([row["p"] for row in family]), strict=True):
            row |= {"p, Holm": adjusted, "Significant": "yes" if adjusted < _ALPHA else "no"}
    pairs = max(row["Wins"] + row["Ties"] + row["Losses"] for row in rows)
    notes = [
        f"One-sided Wilcoxon signed-rank tests, paired by {paired_by}; exact under ties, with equal pairs left out. "
        f"With {pairs} pairs, p cannot be under {0.5**pairs:.2g}.",
        f"Holm's correction covers the comparisons of one measure, and decides what is significant at {_ALPHA}. "
        "The effect size is the rank-biserial correlation, from -1 to +1.",
        caveat,
    ]
    return Table("Which differences are significant", _COLUMNS, rows, notes)
