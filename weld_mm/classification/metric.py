"""Scores a classifier for the Runner."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from mmengine.evaluator import BaseMetric
from mmpretrain.registry import METRICS

from weld_mm.scoring.tile_scores import TileScores


@METRICS.register_module()
class TileMetric(BaseMetric):
    """Keeps the last evaluation's `scores`, from which reports are made."""

    default_prefix = "tile"
    scores: TileScores | None = None

    def process(self, data_batch: Any, data_samples: Sequence[dict[str, Any]]) -> None:
        self.results += [(each["sample_idx"], each["pred_score"].float().tolist()) for each in data_samples]

    def compute_metrics(self, results: list[tuple[int, list[float]]]) -> dict[str, float]:
        indices, probabilities = zip(*results, strict=True)
        samples = [self.dataset_meta["samples"][index] for index in indices]
        self.scores = TileScores.of(samples, self.dataset_meta["classes"], np.array(probabilities))
        figures = self.scores.figures()
        prefix = "simulated_" if figures["simulated"] else ""
        return {prefix + name: figures[name] for name in ("accuracy", "macro_f1")}
