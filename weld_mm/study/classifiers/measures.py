"""The paper's four measures, as columns of a table."""

from collections.abc import Mapping, Sequence
from statistics import mean, stdev
from typing import Any

MEASURES = {"Accuracy": "accuracy", "F1": "macro_f1", "Precision": "macro_precision", "Recall": "macro_recall"}
MEASURE_COLUMNS = {heading: ".2f" for name in MEASURES for heading in (name, f"{name} SD")}


def means_and_deviations(figures: Sequence[Mapping[str, Any]]) -> dict[str, float | None]:
    """In per cent."""
    row: dict[str, float | None] = {}
    for name, key in MEASURES.items():
        values = [100 * each[key] for each in figures]
        row |= {name: mean(values), f"{name} SD": stdev(values) if len(values) > 1 else None}
    return row
