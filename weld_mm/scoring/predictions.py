"""A test on disk: its calls, as a COCO data set file whose annotations carry a score, and the labels beside them."""

import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from weld_mm.data.formats import coco
from weld_mm.data.records import Defect, Sample, defect_counts
from weld_mm.files import read_text, write_json
from weld_mm.radiograph.calls import Calls
from weld_mm.radiograph.image import Header, Source
from weld_mm.scoring.scores import Scores

PREDICTIONS, LABELS = "predictions.coco.json", "labels.coco.json"


def write_predictions(path: Path, scores: Scores, file_names: Sequence[str], info: dict[str, Any]) -> None:
    annotations = [
        [
            coco.annotation(label, calls.boxes[index].tolist(), calls.outlines_of(index), score=round(score, 6))
            for index, (score, label) in enumerate(zip(calls.scores.tolist(), calls.labels.tolist(), strict=True))
        ]
        for calls in scores.calls
    ]
    content = coco.document(scores.samples, file_names, scores.model_classes, annotations, info)
    for image in content["images"]:
        # Without a call there would be no score to show that nobody has looked at this image.
        image["reviewed"] = False
    write_json(path, content, indent=None)


def write_labels(path: Path, scores: Scores, file_names: Sequence[str], families: Sequence[int]) -> None:
    """With the same image ids as the calls. Images that are not independent of each other share their `film`."""
    samples = [replace(sample, film=f"group {family}") for sample, family in zip(scores.samples, families, strict=True)]
    classes = list(dict.fromkeys([*scores.model_classes, *defect_counts(samples)]))
    annotations = [coco.label_annotations(sample, classes) for sample in samples]
    write_json(path, coco.document(samples, file_names, classes, annotations, {}), indent=None)


def read_scores(folder: Path) -> Scores:
    """From the two files that a test left in `folder`."""
    labels, predictions = (json.loads(read_text(folder / name)) for name in (LABELS, PREDICTIONS))
    names, model_classes = ([category["name"] for category in file["categories"]] for file in (labels, predictions))
    samples = [
        Sample(
            Source(Path(image["file_name"]), image.get("frame")),
            Header(image["width"], image["height"]),
            tuple(Defect(names[int(label)], (x1, y1, x2, y2)) for x1, y1, x2, y2, _, label in rows.tolist()),
            film=image["film"],
            simulated=labels["info"]["simulated"],
        )
        for image, rows in zip(labels["images"], _rows_by_image(labels), strict=True)
    ]
    calls = [Calls(rows[:, :4], rows[:, 4], rows[:, 5].astype(np.int64)) for rows in _rows_by_image(predictions)]
    return Scores(samples, calls, model_classes)


def _rows_by_image(content: dict[str, Any]) -> list[np.ndarray]:
    """For each image, (N, 6): the box, the score and the label."""
    rows: dict[int, list[list[float]]] = {image["id"]: [] for image in content["images"]}
    for item in content["annotations"]:
        x, y, width, height = item["bbox"]
        rows[item["image_id"]].append([x, y, x + width, y + height, item.get("score", 1), item["category_id"] - 1])
    return [np.array(own, float).reshape(-1, 6) for own in rows.values()]
