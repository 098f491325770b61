"""Whether two forms of one model give the same calls."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from weld_mm.data.inputs import find_images
from weld_mm.data.options import DataOptions
from weld_mm.data.simulation.plain import plain_film
from weld_mm.errors import UserError
from weld_mm.inspection.model import Model
from weld_mm.model_record import ModelRecord
from weld_mm.radiograph.calls import Calls
from weld_mm.radiograph.geometry import box_iou
from weld_mm.radiograph.image import Radiograph
from weld_mm.radiograph.reading import radiograph_from_array, read_radiograph

LEAST_IOU, MOST_SCORE_GAP = 0.9, 0.02
_MOST_IMAGES = 4
_FEWEST_CALLS = 10


@dataclass
class Parity:
    images: int = 0
    calls: int = 0
    score_gap: float = 0
    iou: float = 1
    faults: list[str] = field(default_factory=list)

    def add(self, first: Calls, second: Calls, least_score: float, name: str) -> None:
        """Each side's calls that are clear of `least_score` must have their like on the other."""
        self.images += 1
        for own, other in ((first, second), (second, first)):
            own = own[own.scores >= least_score + MOST_SCORE_GAP]
            overlaps = box_iou(own.boxes, other.boxes) * (own.labels[:, None] == other.labels)
            for box, score, row in zip(own.boxes, own.scores, overlaps, strict=True):
                iou, gap = (row.max(), abs(score - other.scores[row.argmax()])) if len(row) else (0, score)
                self.iou, self.score_gap = min(self.iou, float(iou)), max(self.score_gap, float(gap))
                if iou < LEAST_IOU or gap > MOST_SCORE_GAP:
                    self.faults.append(
                        f"on {name}, the call at {box.round().tolist()} has IoU {iou:.2f} and a score {gap:.3f} apart."
                    )
        self.calls += int((first.scores >= least_score + MOST_SCORE_GAP).sum())


def check_parity(reference: Model, other: Model, radiographs: Iterable[Radiograph]) -> Parity:
    parity = Parity()
    for radiograph in radiographs:
        expected = reference.calls(radiograph)
        # Lower than the threshold if need be, so that a sound film tests something too.
        least = min([reference.record.threshold_score, *(expected.scores[:_FEWEST_CALLS][-1:] - MOST_SCORE_GAP - 1e-6)])
        floor = 0.001 if reference.record.task == "detection" else -1
        parity.add(expected, other.calls(radiograph), max(least, floor), str(radiograph.source))
    return parity


def images_to_compare(record: ModelRecord, given: list[Path]) -> tuple[Iterator[Radiograph], str]:
    """Those given, or else some of the model's own data if that is still there, or else simulated films."""
    samples, kind = find_images(given, DataOptions()).dataset.unlabelled if given else [], "the images given"
    if not given and (folders := [Path(name) for name in record.data.get("dirs") or []]):
        with suppress(UserError):
            samples, kind = find_images(folders, DataOptions()).dataset.unlabelled, "the model's own data"
    if not samples:
        films = (plain_film(np.random.default_rng(seed))[0] for seed in range(_MOST_IMAGES))
        return map(radiograph_from_array, films), "SIMULATED films, as the model's data is not at hand (--images)"
    spread = samples[:: max(1, len(samples) // _MOST_IMAGES)][:_MOST_IMAGES]
    return (read_radiograph(sample.source) for sample in spread), kind
