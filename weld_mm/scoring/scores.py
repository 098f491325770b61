"""A detector's figures on a set of films."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import msgspec
import numpy as np

from weld_mm.data.records import Sample
from weld_mm.radiograph.calls import Calls
from weld_mm.scoring.matching import AP_IOUS, ClassPairing, Matches
from weld_mm.scoring.precision import average_precisions
from weld_mm.scoring.thresholds import counts_at, found_within

FALSE_CALL_RATES = (0.5, 1, 2, 5, 10, 20)


@dataclass(frozen=True)
class Scores:
    samples: Sequence[Sample]
    calls: Sequence[Calls]
    model_classes: Sequence[str]

    @cached_property
    def pairing(self) -> ClassPairing:
        return ClassPairing.between(self.model_classes, self.samples)

    @cached_property
    def by_film(self) -> list[Matches]:
        return [Matches.on_film(*film, self.pairing) for film in zip(self.samples, self.calls, strict=True)]

    @cached_property
    def matches(self) -> Matches:
        return Matches.pooled(self.by_film)

    @property
    def simulated(self) -> bool:
        return any(sample.simulated for sample in self.samples)

    @property
    def image_names(self) -> list[str]:
        return [sample.source.stem for sample in self.samples]

    @property
    def films(self) -> list[str]:
        return [sample.film or sample.source.stem for sample in self.samples]

    def score_by_film(self, film_of: Sequence[str | None]) -> dict[str, float]:
        """mAP50 for each film that has defects. `film_of` gives each image's, or None to leave it out."""
        films = defaultdict(list)
        for film, matches in zip(film_of, self.by_film, strict=True):
            if film:
                films[film].append(matches)
        precisions = {film: average_precisions(Matches.pooled(parts)) for film, parts in films.items()}
        return {film: float(np.mean(list(own.values()))) for film, own in precisions.items() if own}

    def figures(self, threshold: float | None = None) -> dict[str, Any]:
        """Plain data. Figures that need defects are None on a set of sound films."""
        matches, names = self.matches, self.pairing.names
        defects = int(matches.defects.sum())
        by_iou = [average_precisions(matches, index) for index in range(len(AP_IOUS))]
        at_threshold = None
        if threshold is not None:
            at_threshold = {"score": threshold, **msgspec.to_builtins(counts_at(matches, threshold))}
        return {
            "simulated": self.simulated,
            "images": matches.films,
            "defects": defects,
            "mAP50": float(np.mean(list(by_iou[0].values()))) if defects else None,
            "mAP50_95": float(np.mean([list(each.values()) for each in by_iou])) if defects else None,
            "classes": {
                name: {"defects": int(matches.defects[label]), "AP50": by_iou[0].get(label)}
                for label, name in enumerate(names)
            },
            "found_at_false_calls_per_film": {
                f"{rate:g}": found_within(matches, rate) / defects if defects else None for rate in FALSE_CALL_RATES
            },
            "at_threshold": at_threshold,
        }


def describe_figures(figures: dict[str, Any]) -> list[str]:
    def shown(value: float | None) -> str:
        return "n/a" if value is None else f"{value:.3f}"

    kind = "SIMULATED images" if figures["simulated"] else "images"
    found = ", ".join(f"{shown(share)} at {rate}" for rate, share in figures["found_at_false_calls_per_film"].items())
    lines = [
        f"mAP50 {shown(figures['mAP50'])}, mAP50:95 {shown(figures['mAP50_95'])} "
        f"on {figures['images']} {kind} with {figures['defects']} defects",
        *(
            f"  {name}: AP50 {shown(row['AP50'])} ({row['defects']} defects)"
            for name, row in figures["classes"].items()
        ),
        f"Share of defects found, at so many false calls a film: {found}",
    ]
    if counts := figures["at_threshold"]:
        lines.append(
            f"At the model's threshold of {counts['score']:.3f}: {counts['found']} found, "
            f"{counts['defects'] - counts['found']} missed, {counts['false_calls']} false calls"
        )
    return lines
