"""Any MMDetection detector as the `tiles → calls` function that tiling wraps."""

from typing import Any

import numpy as np
import torch
from mmdet.structures import DetDataSample

from weld_mm.data.vocabulary import severity
from weld_mm.model_record import ModelRecord
from weld_mm.radiograph.calls import Calls
from weld_mm.radiograph.image import Radiograph
from weld_mm.radiograph.tiling import detect


class FilmDetector:
    """Calls defects on whole radiographs, prepared and tiled as `record` says. `model` is in evaluation mode."""

    def __init__(self, model: Any, record: ModelRecord) -> None:
        self.model, self.record = model, record

    def __call__(self, radiograph: Radiograph) -> Calls:
        ranks = [severity(name) for name in self.record.classes]
        return detect(radiograph, self.predict_tiles, self.record.preprocessing, self.record.tiling, ranks)

    @torch.no_grad()
    def predict_tiles(self, tiles: np.ndarray) -> list[Calls]:
        shape = tiles.shape[1:3]
        meta = {"img_shape": shape, "ori_shape": shape, "scale_factor": (1.0, 1.0)}
        batch = {
            "inputs": torch.from_numpy(tiles).permute(0, 3, 1, 2),
            "data_samples": [DetDataSample(metainfo=meta) for _ in tiles],
        }
        found = [sample.pred_instances for sample in self.model.test_step(batch)]
        return [
            Calls(each.bboxes.double().cpu().numpy(), each.scores.double().cpu().numpy(), each.labels.cpu().numpy())
            for each in found
        ]
