"""Pairs calls with labelled defects as COCO does, but with no cap on their number."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from weld_mm.data.records import Sample, defect_counts
from weld_mm.data.vocabulary import ANY_DEFECT, find_class, meaning
from weld_mm.radiograph.calls import Calls
from weld_mm.radiograph.geometry import box_iou

AP_IOUS = np.linspace(0.5, 0.95, 10)
FOUND_IOU = 0.1  # a call this near sends the inspector to the right place, whatever its class


def match(iou: np.ndarray, least: float) -> np.ndarray:
    """(calls best first, defects) → for each call, the defect that it takes, or -1."""
    taken_by = np.full(len(iou), -1)
    free = np.ones(iou.shape[1], bool)
    for call in np.flatnonzero((iou >= least).any(axis=1)):
        defect = int((iou[call] * free).argmax())
        if free[defect] and iou[call, defect] >= least:
            taken_by[call], free[defect] = defect, False
    return taken_by


@dataclass(frozen=True)
class ClassPairing:
    """The classes that are scored, and where the model's and the data's fall among them."""

    names: list[str]
    of_model: np.ndarray
    of_data: dict[str, int]
    note: str | None = None

    @classmethod
    def between(cls, model_classes: Sequence[str], samples: Sequence[Sample]) -> "ClassPairing":
        found = {name: find_class(name, model_classes) for name in defect_counts(samples)}
        unknown = [name for name, index in found.items() if index is None]
        has_no_classes = any([meaning(name) for name in side] == [ANY_DEFECT] for side in (model_classes, found))
        if unknown and (has_no_classes or len(unknown) == len(found)):
            note = f"Classes are ignored: the model has {', '.join(model_classes)} and the labels {', '.join(found)}."
            return cls([ANY_DEFECT], np.zeros(len(model_classes), int), dict.fromkeys(found, 0), note)
        names = [*model_classes, *unknown]
        of_data = {name: names.index(name) if index is None else index for name, index in found.items()}
        missing = f"The model does not know {', '.join(unknown)}, and scores 0 there." if unknown else None
        return cls(names, np.arange(len(model_classes)), of_data, missing)


@dataclass(frozen=True)
class Matches:
    """The calls of one or more films, best first, and how each fared."""

    films: int
    defects: np.ndarray  # (classes,) the number labelled
    scores: np.ndarray
    labels: np.ndarray
    right: np.ndarray  # (calls, len(AP_IOUS)) whether it took a defect of its class
    found: np.ndarray  # the class of the defect that it found at FOUND_IOU, or -1 for a false call

    @classmethod
    def on_film(cls, sample: Sample, calls: Calls, pairing: ClassPairing) -> "Matches":
        calls = calls[np.argsort(-calls.scores, kind="stable")]
        labels = pairing.of_model[calls.labels]
        truth = np.array([pairing.of_data[defect.name] for defect in sample.defects], int)
        iou = box_iou(calls.boxes, sample.boxes)
        own_class = iou * (labels[:, None] == truth)
        right = np.column_stack([match(own_class, least) >= 0 for least in AP_IOUS])
        found = np.append(truth, -1)[match(iou, FOUND_IOU)]
        return cls(1, np.bincount(truth, minlength=len(pairing.names)), calls.scores, labels, right, found)

    @classmethod
    def pooled(cls, parts: Sequence["Matches"]) -> "Matches":
        columns = [
            np.concatenate([getattr(part, key) for part in parts]) for key in ("scores", "labels", "right", "found")
        ]
        order = np.argsort(-columns[0], kind="stable")
        defects = np.sum([part.defects for part in parts], axis=0)
        return cls(sum(part.films for part in parts), defects, *(column[order] for column in columns))
