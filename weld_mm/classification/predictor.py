"""A trained classifier as a function from tiles to probabilities."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from mmengine.device import get_device

from weld_mm.errors import UserError
from weld_mm.model_record import ModelRecord
from weld_mm.networks.acceleration import prediction_copy
from weld_mm.networks.checkpoints import Checkpoint
from weld_mm.radiograph.image import Radiograph
from weld_mm.radiograph.tile_pixels import prepare_tile


def network_input(model: Any, tiles: np.ndarray) -> torch.Tensor:
    """(N, H, W, C) prepared tiles → (N, C, H, W), normalised and on the model's device."""
    return model.data_preprocessor({"inputs": torch.from_numpy(tiles).permute(0, 3, 1, 2)})["inputs"]


@dataclass(frozen=True)
class TileClassifier:
    model: Any
    record: ModelRecord

    @classmethod
    def of(cls, model: Any, record: ModelRecord, allow_bfloat16: bool = True) -> "TileClassifier":
        """On a fast copy of `model`."""
        return cls(prediction_copy(model, allow_bfloat16), record)

    @classmethod
    def load(cls, checkpoint: Path | str, device: str | None = None) -> "TileClassifier":
        stored = Checkpoint.read(checkpoint)
        if stored.record.task != "classification":
            raise UserError(f"{checkpoint} is not a classifier.")
        return cls.of(stored.build().to(device or get_device()), stored.record)

    def __call__(self, radiograph: Radiograph) -> dict[str, float]:
        """Each class's probability."""
        tile = prepare_tile(radiograph, self.record.preprocessing, self.record.tiling.input_size)
        return dict(zip(self.record.classes, self.predict_tiles(tile[None])[0].tolist(), strict=True))

    @torch.no_grad()
    def predict_tiles(self, tiles: np.ndarray) -> np.ndarray:
        """(N, H, W, C) → (N, classes)."""
        return self.model(network_input(self.model, tiles)).softmax(dim=1).cpu().numpy()
