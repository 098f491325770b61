"""Explains a classifier's answer for a tile."""

import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from mmengine.device import get_device

from weld_mm.classification.predictor import network_input
from weld_mm.errors import UserError
from weld_mm.explain.layers import choose_layer, recording
from weld_mm.explain.road import NOISE, Road, road_combined
from weld_mm.explain.saliency import Saliency, grad_cam_plus_plus
from weld_mm.model_record import ModelRecord
from weld_mm.networks.acceleration import plain_copy
from weld_mm.networks.checkpoints import Checkpoint
from weld_mm.radiograph.image import Radiograph
from weld_mm.radiograph.tile_pixels import prepare_tile


@dataclass(frozen=True)
class Explanation:
    # What the network saw, (H, W, C).
    tile: np.ndarray
    probabilities: dict[str, float]
    predicted: str
    saliency: Saliency
    # The layer's output, (channels, rows, columns).
    features: np.ndarray


class ClassifierExplainer:
    """Works on a float32 copy of `model`, so that a training run is not disturbed."""

    def __init__(self, model: Any, record: ModelRecord, layer: str | None = None) -> None:
        self.model, self.record = plain_copy(model).to(memory_format=torch.channels_last), record
        size = record.tiling.input_size
        blank = np.zeros((1, size, size, record.preprocessing.channels), np.float32)
        self.layer = choose_layer(self.model, network_input(self.model, blank), layer, level=-1)

    @classmethod
    def load(cls, checkpoint: Path | str, layer: str | None = None) -> "ClassifierExplainer":
        stored = Checkpoint.read(checkpoint)
        if stored.record.task != "classification":
            raise UserError(f"{checkpoint} is not a classifier.")
        return cls(stored.build().to(get_device()), stored.record, layer)

    def __call__(self, radiograph: Radiograph) -> Explanation:
        """The predicted class, and its Grad-CAM++ map."""
        tile = prepare_tile(radiograph, self.record.preprocessing, self.record.tiling.input_size)
        with recording(self.model, self.layer) as activations:
            (logits,) = self.model(network_input(self.model, tile[None]))
            raw, _ = grad_cam_plus_plus(logits.max(), activations())
        probabilities = dict(zip(self.record.classes, logits.softmax(dim=0).tolist(), strict=True))
        features = activations()[0].detach().cpu().numpy()
        return Explanation(tile, probabilities, self.record.classes[int(logits.argmax())], Saliency.of(raw), features)

    def road(self, explanation: Explanation, seed: int = 0) -> Road:
        """It depends on the seed and the tile's pixels alone, not on the tiles before it."""
        rng = np.random.default_rng([seed, zlib.crc32(explanation.tile.tobytes())])
        chance = Saliency(rng.random(explanation.saliency.values.shape, np.float32))
        size = len(explanation.tile)
        own, random = (
            self.road_of_map(explanation, m.at_size(size, size), rng) for m in (explanation.saliency, chance)
        )
        return Road(own, random)

    @torch.no_grad()
    def road_of_map(
        self, explanation: Explanation, saliency: np.ndarray, rng: np.random.Generator, noise: float = NOISE
    ) -> float:
        """Of any map of the tile's size."""
        label = self.record.classes.index(explanation.predicted)

        def confidence(filled: np.ndarray, masks: np.ndarray) -> np.ndarray:
            channels = explanation.tile.shape[2]
            images = network_input(self.model, np.repeat(filled[..., None], channels, axis=3))
            shifts = np.zeros((*masks.shape, channels), np.float32)
            shifts[masks] = noise * rng.standard_normal((int(masks.sum()), channels), np.float32)
            images = images + torch.from_numpy(shifts).permute(0, 3, 1, 2).to(images.device)
            return self.model(images).softmax(dim=1)[:, label].cpu().numpy()

        return road_combined(explanation.tile[..., 0], saliency, confidence, rng)
