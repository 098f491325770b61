"""ROAD scores by image and by class, as CSV and JSON."""

import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from statistics import mean, stdev
from typing import Any

from weld_mm.data.records import Sample
from weld_mm.data.tables import write_table
from weld_mm.data.tile_classes import tile_class
from weld_mm.explain.classifiers import ClassifierExplainer, Explanation
from weld_mm.files import read_text, write_json
from weld_mm.progress import with_progress
from weld_mm.radiograph.reading import read_radiograph

Row = dict[str, Any]
OVERALL = "overall"
ROAD_METHOD = (
    "ROAD is half the difference in the predicted class's probability between removing the least and the most "
    "relevant 20, 40, 60 and 80% of the pixels. A score near the random map's means nothing."
)


def road_row(explainer: ClassifierExplainer, explanation: Explanation, image: str, label: str | None, seed: int) -> Row:
    road = explainer.road(explanation, seed)
    return {
        "image": image,
        "label": label,
        "predicted": explanation.predicted,
        "road": road.score,
        "road_of_random_map": road.random_score,
        "empty_map": explanation.saliency.is_empty,
    }


def road_of_tiles(explainer: ClassifierExplainer, samples: Sequence[Sample], seed: int = 0) -> list[Row]:
    return [
        road_row(explainer, explainer(read_radiograph(sample.source)), str(sample.source), tile_class(sample), seed)
        for sample in with_progress(samples, "ROAD")
    ]


def summarise_road(rows: Iterable[Row]) -> list[Row]:
    """By labelled class or, for an image without a label, by predicted class; and then overall."""
    by_class = defaultdict(list)
    for row in rows:
        by_class[row["label"] or row["predicted"]].append(row)
    return [
        {
            "class": name,
            "n": len(own),
            "mean": mean(row["road"] for row in own),
            "sd": stdev(row["road"] for row in own) if len(own) > 1 else None,
            "random_mean": mean(row["road_of_random_map"] for row in own),
            "empty_maps": sum(row["empty_map"] for row in own),
        }
        for name, own in [*sorted(by_class.items()), (OVERALL, [row for own in by_class.values() for row in own])]
    ]


def write_road(rows: Sequence[Row], folder: Path) -> list[Row]:
    """Returns the summary."""
    summary = summarise_road(rows)
    for name, table in (("road.csv", rows), ("road_by_class.csv", summary)):
        write_table(folder / name, list(table[0]), (list(row.values()) for row in table))
    write_json(folder / "road.json", {"version": 1, "method": ROAD_METHOD, "classes": summary, "images": rows})
    return summary


def read_road_summary(folder: Path) -> list[Row]:
    path = folder / "road.json"
    return json.loads(read_text(path))["classes"] if path.exists() else []
