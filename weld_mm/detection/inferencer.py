"""A film detector in the shape that MMDetection's `DetInferencer` expects."""

import warnings
from pathlib import Path
from typing import Any

import numpy as np
import torch
from mmdet.structures import DetDataSample
from mmengine.config import Config
from mmengine.structures import InstanceData
from torch import nn

from weld_mm.compat import inferencer
from weld_mm.detection.channels import with_fitted_channels
from weld_mm.detection.predictor import FilmDetector
from weld_mm.errors import UserError
from weld_mm.model_record import Preprocessing, Tiling, parse
from weld_mm.networks.descriptions import build_model, without_initial_weights
from weld_mm.radiograph.reading import radiograph_from_array, read_radiographs


class _FilmModel(nn.Module):
    def __init__(self, config: Config, weights: str | None, device: str) -> None:
        super().__init__()
        self.cfg = config
        self.detector = FilmDetector.load(weights, device) if weights else _untrained(config, device)
        self.dataset_meta = {"classes": tuple(self.detector.classes), "palette": "random"}

    def test_step(self, batch: dict[str, Any]) -> list[DetDataSample]:
        return [self._predict(image) for image in batch["inputs"]]

    def _predict(self, image: str | np.ndarray) -> DetDataSample:
        if isinstance(image, np.ndarray):
            radiograph, path = radiograph_from_array(image[..., ::-1] if image.ndim == 3 else image), None
        else:
            (radiograph, *other_frames), path = read_radiographs(Path(image)), image
            if other_frames:
                raise UserError(f"{image} has several frames. Use weld_mm.detection.FilmDetector on each.")
        calls = self.detector(radiograph)
        sample = DetDataSample(metainfo={"img_path": path, "ori_shape": radiograph.pixels.shape})
        boxes, scores = (torch.from_numpy(values).float() for values in (calls.boxes, calls.scores))
        sample.pred_instances = InstanceData(bboxes=boxes, scores=scores, labels=torch.from_numpy(calls.labels))
        return sample


def _untrained(config: Config, device: str) -> FilmDetector:
    warnings.warn("No weights were given, so the calls come from a random model.", stacklevel=2)
    content = config.to_dict()
    model: Any = build_model(
        with_fitted_channels(without_initial_weights(content["model"]), "the config"), "the config"
    )
    count = next(part.num_classes for part in reversed(list(model.modules())) if hasattr(part, "num_classes"))
    preprocessing = parse(content["preprocessing"], Preprocessing, "The config's `preprocessing`")
    tiling = parse(content["tiling"], Tiling, "The config's `tiling`")
    return FilmDetector(model.to(device).eval(), [f"class_{label}" for label in range(count)], preprocessing, tiling)


inferencer.install(_FilmModel)
