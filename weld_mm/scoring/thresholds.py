"""Defects found against false calls, and the threshold chosen from them."""

import math
from collections.abc import Sequence

import numpy as np

from weld_mm.model_record import Counts, Threshold, ThresholdGoal
from weld_mm.scoring.matching import Matches


def found_within(matches: Matches, false_calls_per_film: float) -> int:
    """The defects found before the false calls pass that rate."""
    hit = matches.found >= 0
    return int(hit[np.cumsum(~hit) <= false_calls_per_film * matches.films].sum())


def counts_at(matches: Matches, score: float, label: int | None = None) -> Counts:
    """A defect counts under its labelled class, a false call under the class that was called."""
    called = matches.scores >= score
    found, false_labels = matches.found[called], matches.labels[called & (matches.found < 0)]
    if label is None:
        return Counts(int(matches.defects.sum()), int((found >= 0).sum()), len(false_labels))
    return Counts(int(matches.defects[label]), int((found == label).sum()), int((false_labels == label).sum()))


def choose_threshold(matches: Matches, goal: ThresholdGoal, classes: Sequence[str]) -> Threshold | None:
    """None where the images hold no defect, or the model finds none within the goal's false calls."""
    hit = matches.found >= 0
    # Calls of equal score stand or fall together.
    ends = np.flatnonzero(np.diff(matches.scores, append=-1) < 0)
    found, false = np.cumsum(hit)[ends], np.cumsum(~hit)[ends]
    if goal.false_calls_per_film is not None:
        found = found[false <= goal.false_calls_per_film * matches.films]
    if not found.any():
        return None
    wanted = math.ceil((goal.recall or 1) * matches.defects.sum() - 1e-9)
    last = ends[np.searchsorted(found, min(wanted, found[-1]))]
    # Half-way to the next call, so that rounding on another machine does not lose the last defect.
    score = float(matches.scores[last : last + 2].mean())
    by_class = {name: counts_at(matches, score, label) for label, name in enumerate(classes)}
    return Threshold(score, goal, matches.films, counts_at(matches, score), by_class)


def describe_threshold(threshold: Threshold) -> str:
    goal, total = threshold.goal, threshold.total
    assert goal
    aims = [f"recall {goal.recall:g}"] if goal.recall else []
    if goal.false_calls_per_film is not None:
        aims.append(f"at most {goal.false_calls_per_film:g} false calls a film")
    missed = "; that recall was NOT reached" if goal.recall and total.found < goal.recall * total.defects else ""
    return (
        f"Threshold {threshold.score:.3f}: {total.found} of {total.defects} defects found and {total.false_calls} "
        f"false calls on {threshold.films} validation images (goal: {', with '.join(aims)}{missed})"
    )
