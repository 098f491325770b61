"""Calls on disk: a COCO data set file whose annotations carry a score."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from weld_mm.data.formats import coco
from weld_mm.files import write_json
from weld_mm.scoring.scores import Scores


def write_predictions(path: Path, scores: Scores, file_names: Sequence[str], info: dict[str, Any]) -> None:
    annotations = [
        [
            coco.annotation(label, box, score=round(score, 6))
            for box, score, label in zip(
                calls.boxes.tolist(), calls.scores.tolist(), calls.labels.tolist(), strict=True
            )
        ]
        for calls in scores.calls
    ]
    content = coco.document(scores.samples, file_names, scores.model_classes, annotations, info)
    for image in content["images"]:
        # Without a call there would be no score to show that nobody has looked at this image.
        image["reviewed"] = False
    write_json(path, content, indent=None)
