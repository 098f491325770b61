"""Explains each of a detector's calls on a film."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
from mmengine.device import get_device
from torch import Tensor

from weld_mm.detection.predictor import FilmDetector
from weld_mm.errors import UserError
from weld_mm.explain.layers import choose_layer, recording
from weld_mm.explain.saliency import Saliency, grad_cam_plus_plus
from weld_mm.model_record import ModelRecord
from weld_mm.networks.acceleration import plain_copy
from weld_mm.networks.checkpoints import Checkpoint
from weld_mm.radiograph.image import Radiograph
from weld_mm.radiograph.preparation import prepare
from weld_mm.radiograph.tiling import cut_tiles


@dataclass(frozen=True)
class CallExplanation:
    name: str
    score: float
    # In the film's pixels, and in those of `tile`, which the network saw around the call.
    box: list[float]
    box_in_tile: list[float]
    tile: np.ndarray
    saliency: Saliency
    features: np.ndarray


class DetectorExplainer:
    def __init__(self, model: Any, record: ModelRecord, layer: str | None = None) -> None:
        if not hasattr(getattr(model, "bbox_head", None), "logit_of"):
            raise UserError(
                f"Of the detectors, only LF-YOLO and weld_detector can be explained, and not {record.name}."
            )
        self.model, self.record, self.detector = plain_copy(model), record, FilmDetector.of(model, record)
        size = record.tiling.tile_size
        # The finest level, since the coarser ones are made from it and every call depends on it.
        level = getattr(model, "levels", [0])[0]
        self.layer = choose_layer(self.model, self._input(np.zeros((1, size, size, 3), np.float32)), layer, level)

    @classmethod
    def load(cls, checkpoint: Path | str, layer: str | None = None) -> "DetectorExplainer":
        stored = Checkpoint.read(checkpoint)
        if stored.record.preprocessing.levels != "film":
            raise UserError(f"{checkpoint} is not a detector that was trained on radiographs.")
        return cls(stored.build().to(get_device()), stored.record, layer)

    def _input(self, tiles: np.ndarray) -> Tensor:
        return self.model.data_preprocessor({"inputs": torch.from_numpy(tiles).permute(0, 3, 1, 2)})["inputs"]

    def __call__(self, radiograph: Radiograph, least_score: float | None = None) -> Iterator[CallExplanation]:
        """Best first, down to `least_score` or else the model's threshold."""
        record, calls = self.record, self.detector(radiograph)
        calls = calls[calls.scores >= (record.threshold_score if least_score is None else least_score)]
        planes = prepare(radiograph, record.preprocessing, record.tiling)
        sides = np.array(planes[0].shape[::-1])
        scale = np.tile(sides / radiograph.pixels.shape[::-1], 2)
        for box, score, label in zip(calls.boxes, calls.scores.tolist(), calls.labels.tolist(), strict=True):
            tile, corner = self._tile_around(planes, (box * scale).reshape(2, 2).mean(axis=0))
            in_tile = (box * scale - np.tile(corner, 2)).clip(0, len(tile)).tolist()
            with recording(self.model, self.layer) as activations:
                (maps,) = self.model(self._input(tile[None]))
                raw, reach = grad_cam_plus_plus(self.model.bbox_head.logit_of(maps, in_tile, label), activations())
            # Grad-CAM++ weighs whole channels, and so lights up every like defect in the tile. This keeps the map
            # to the places that this one call depends on.
            reach = cv2.GaussianBlur(reach, (0, 0), 1)
            saliency = Saliency.of(raw * reach / (reach.max() or 1))
            features = activations()[0].detach().cpu().numpy()
            yield CallExplanation(record.classes[label], score, box.tolist(), in_tile, tile, saliency, features)

    def _tile_around(self, planes: list[np.ndarray], centre: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        size, sides = self.record.tiling.tile_size, np.array(planes[0].shape[::-1])
        corner = np.minimum(centre - size / 2, sides - size).clip(min=0).astype(int)
        window = np.concatenate([corner, np.minimum(corner + size, sides)])
        return cut_tiles(planes, window[None], size, self.record.preprocessing.pad_value)[0], corner

    def features_of(self, radiograph: Radiograph) -> np.ndarray:
        """The layer's output on the middle of a film."""
        planes = prepare(radiograph, self.record.preprocessing, self.record.tiling)
        tile, _ = self._tile_around(planes, np.array(planes[0].shape[::-1]) / 2)
        with recording(self.model, self.layer) as activations:
            self.model(self._input(tile[None]))
        return activations()[0].detach().cpu().numpy()
