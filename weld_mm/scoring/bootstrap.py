"""A bootstrap interval for mAP50."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from weld_mm.radiograph.geometry import box_iou
from weld_mm.scoring.matching import match
from weld_mm.scoring.precision import interpolated_precision
from weld_mm.scoring.scores import Scores

_RESAMPLES = 1000
_LEAST_FILMS = 10
_STRETCH = 640  # px


@dataclass(frozen=True)
class Interval:
    low: float
    high: float
    method: str


@dataclass(frozen=True)
class _Placed:
    """One run's calls, best first, and its defects, each with the unit that it is resampled in."""

    call_units: np.ndarray
    call_labels: np.ndarray
    right: np.ndarray
    defects: np.ndarray  # (units, classes)

    def mean_average_precision(self, draws: np.ndarray) -> float:
        """`draws` counts how often each unit was drawn. NaN if no defect was."""
        precisions = [
            interpolated_precision(self.right[own], count, draws[self.call_units[own]]).mean()
            for label, count in enumerate(draws @ self.defects)
            if count
            for own in [self.call_labels == label]
        ]
        return float(np.mean(precisions)) if precisions else np.nan


def map50_interval(runs: Sequence[Scores]) -> Interval | None:
    """The 95% interval of the runs' mean, which were scored on the same images. None without defects."""
    samples = runs[0].samples
    if not any(sample.defects for sample in samples):
        return None
    films = {film: index for index, film in enumerate(dict.fromkeys(s.film or str(s.source) for s in samples))}
    if len(films) >= _LEAST_FILMS:
        first_units, counts = [films[s.film or str(s.source)] for s in samples], [1] * len(samples)
        method = f"resampling {len(films)} independent films"
    else:
        counts = [max(1, round(max(s.header.width, s.header.height) / _STRETCH)) for s in samples]
        first_units = np.cumsum([0, *counts[:-1]]).tolist()
        method = (
            f"resampling {sum(counts)} stretches of about {_STRETCH} px, since {len(films)} films are too few to "
            "resample; it leaves out how much films differ from each other"
        )
    units = max(map(sum, zip(first_units, counts, strict=True)))
    placed = [_place(run, first_units, counts, units) for run in runs]
    resamples = np.random.default_rng(0).multinomial(units, np.full(units, 1 / units), _RESAMPLES)
    means = [np.mean([run.mean_average_precision(draws) for run in placed]) for draws in resamples]
    low, high = np.nanpercentile(means, [2.5, 97.5])
    return Interval(float(low), float(high), method)


def _place(scores: Scores, first_units: list[int], counts: list[int], units: int) -> _Placed:
    pairing = scores.pairing
    defects = np.zeros((units, len(pairing.names)))
    columns = []
    for sample, calls, first, count in zip(scores.samples, scores.calls, first_units, counts, strict=True):
        calls = calls[np.argsort(-calls.scores, kind="stable")]
        labels = pairing.of_model[calls.labels]
        truth = np.array([pairing.of_data[defect.name] for defect in sample.defects], int)
        taken = match(box_iou(calls.boxes, sample.boxes) * (labels[:, None] == truth), 0.5)
        size = sample.size
        axis = int(size[1] > size[0])
        defect_units, call_units = (
            first + (boxes[:, axis::2].mean(axis=1) * count // size[axis]).astype(int).clip(0, count - 1)
            for boxes in (sample.boxes, calls.boxes)
        )
        # A right call is drawn together with its defect.
        call_units[taken >= 0] = defect_units[taken[taken >= 0]]
        np.add.at(defects, (defect_units, truth), 1)
        columns.append((calls.scores, call_units, labels, taken >= 0))
    call_scores, *others = map(np.concatenate, zip(*columns, strict=True))
    call_units, labels, right = (column[np.argsort(-call_scores, kind="stable")] for column in others)
    return _Placed(call_units, labels, right, defects)
