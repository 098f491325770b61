"""One timer for every model."""

import time
from collections.abc import Callable
from statistics import median
from typing import Any

import numpy as np
import torch
from mmdet.structures import DetDataSample
from mmengine.config import Config
from mmengine.device import get_device
from mmengine.registry import DefaultScope
from mmengine.structures import InstanceData

from weld_mm.detection.predictor import FilmDetector
from weld_mm.engine.models import described_model
from weld_mm.networks.acceleration import accelerate
from weld_mm.networks.descriptions import build_model


def seconds_of(work: Callable[[], object]) -> float:
    """Waits for the GPU on both sides, since its work is only queued."""
    synchronise = torch.cuda.synchronize if torch.cuda.is_available() else lambda: None
    synchronise()
    start = time.perf_counter()
    work()
    synchronise()
    return time.perf_counter() - start


def tiles_per_second(detector: FilmDetector, tiles: np.ndarray) -> float:
    """One tile at a time, from pixels to boxes after NMS, as the paper's FPS is. The median, after a warm-up."""
    times = [seconds_of(lambda tile=tile: detector.predict_tiles(tile[None])) for tile in (*tiles[:3], *tiles)]  # type: ignore[misc]
    return 1 / median(times[min(3, len(tiles)) :])


def training_seconds_per_tile(config: Config, classes: int) -> float:
    """From two trial steps on noise, for a forecast."""
    size, count = config.tiling.input_size, min(config.train_dataloader.batch_size, 4)
    model: Any = build_model(described_model(config, classes), config.filename).to(get_device())
    accelerate(model, config.cpu_bfloat16)

    def step() -> None:
        truth = InstanceData(bboxes=torch.tensor([[8.0, 8, 28, 24]]), labels=torch.tensor([0]))
        meta = {"img_shape": (size, size), "ori_shape": (size, size), "scale_factor": (1.0, 1.0)}
        samples = [DetDataSample(metainfo=meta, gt_instances=truth) for _ in range(count)]
        batch = model.data_preprocessor(
            {"inputs": list(torch.rand(count, 3, size, size) * 255), "data_samples": samples}, True
        )
        model.parse_losses(model(**batch, mode="loss"))[0].backward()

    with DefaultScope.overwrite_default_scope("mmdet"):
        return min(seconds_of(step) for _ in range(2)) / count
