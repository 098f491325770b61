"""Any MMDetection detector as the `tiles → calls` function that tiling wraps."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from mmdet.structures import DetDataSample
from mmengine.device import get_device

from weld_mm.data.vocabulary import severity
from weld_mm.errors import UserError
from weld_mm.model_record import ModelRecord, Preprocessing, Tiling
from weld_mm.networks.acceleration import prediction_copy
from weld_mm.networks.checkpoints import Checkpoint
from weld_mm.radiograph.calls import Calls
from weld_mm.radiograph.defect_maps import DefectMaps
from weld_mm.radiograph.image import Radiograph
from weld_mm.radiograph.outlining import Outlining
from weld_mm.radiograph.tiling import detect


@dataclass(frozen=True)
class FilmDetector:
    """Calls defects on whole radiographs. `model` is in evaluation mode."""

    model: Any
    classes: Sequence[str]
    preprocessing: Preprocessing
    tiling: Tiling

    @classmethod
    def of(cls, model: Any, record: ModelRecord, allow_bfloat16: bool = True) -> "FilmDetector":
        """On a fast copy of `model`."""
        return cls(prediction_copy(model, allow_bfloat16), record.classes, record.preprocessing, record.tiling)

    @classmethod
    def load(cls, checkpoint: Path | str, device: str | None = None) -> "FilmDetector":
        stored = Checkpoint.read(checkpoint)
        if stored.record.preprocessing.levels != "film":
            raise UserError(f"{checkpoint} is not a detector that was trained on radiographs.")
        return cls.of(stored.build().to(device or get_device()), stored.record)

    def __call__(self, radiograph: Radiograph) -> Calls:
        ranks = [severity(name) for name in self.classes]
        return detect(radiograph, self.predict_tiles, self.preprocessing, self.tiling, ranks, self.outlining)

    @property
    def outlining(self) -> Outlining | None:
        return getattr(getattr(self.model, "bbox_head", None), "outlining", None)

    @torch.no_grad()
    def predict_tiles(self, tiles: np.ndarray) -> list[Calls] | list[DefectMaps]:
        images = torch.from_numpy(tiles).permute(0, 3, 1, 2)
        if self.outlining:
            (maps,) = self.model(self.model.data_preprocessor({"inputs": images})["inputs"])
            return [DefectMaps(*own) for own in zip(*(each.float().cpu().numpy() for each in maps), strict=True)]
        shape = tiles.shape[1:3]
        meta = {"img_shape": shape, "ori_shape": shape, "scale_factor": (1.0, 1.0)}
        batch = {"inputs": images, "data_samples": [DetDataSample(metainfo=meta) for _ in tiles]}
        found = [sample.pred_instances for sample in self.model.test_step(batch)]
        return [
            Calls(each.bboxes.double().cpu().numpy(), each.scores.double().cpu().numpy(), each.labels.cpu().numpy())
            for each in found
        ]
