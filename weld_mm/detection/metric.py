"""Scores whole films for the Runner."""

from collections.abc import Sequence
from typing import Any

from mmdet.registry import METRICS
from mmengine.evaluator import BaseMetric

from weld_mm.scoring.scores import Scores


@METRICS.register_module()
class FilmMetric(BaseMetric):
    """Keeps the last evaluation's `scores`, from which thresholds and reports are made."""

    default_prefix = "film"
    scores: Scores | None = None

    def process(self, data_batch: Any, data_samples: Sequence[dict[str, Any]]) -> None:
        self.results.extend(data_samples)

    def compute_metrics(self, results: list[dict[str, Any]]) -> dict[str, float]:
        samples, calls, seconds = ([result[key] for result in results] for key in ("sample", "calls", "seconds"))
        self.scores = Scores(samples, calls, self.dataset_meta["classes"])
        figures = self.scores.figures()
        metrics = {
            "mAP50": figures["mAP50"],
            "mAP50_95": figures["mAP50_95"],
            "found_at_10": figures["found_at_false_calls_per_film"]["10"],
            "fps": len(results) / sum(seconds),
        }
        prefix = "simulated_" if figures["simulated"] else ""
        return {prefix + name: value for name, value in metrics.items() if value is not None}
