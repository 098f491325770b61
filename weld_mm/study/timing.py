"""One timer and one memory gauge for every model."""

import os
import platform
import time
from collections.abc import Callable
from functools import partial
from itertools import accumulate
from statistics import median
from typing import Any

import numpy as np
import torch
from mmdet.structures import DetDataSample
from mmengine.config import Config
from mmengine.device import get_device
from mmengine.registry import DefaultScope
from mmengine.structures import InstanceData
from mmpretrain.structures import DataSample

from weld_mm.detection.pixel_targets import PackDefectPixels
from weld_mm.engine.config import input_kind
from weld_mm.engine.models import described_model
from weld_mm.networks.acceleration import accelerate, cpu_has_bfloat16
from weld_mm.networks.descriptions import build_model

_WARM_UP = 3


def seconds_of(work: Callable[[], object]) -> float:
    """Waits for the GPU on both sides, since its work is only queued."""
    synchronise = torch.cuda.synchronize if torch.cuda.is_available() else lambda: None
    synchronise()
    start = time.perf_counter()
    work()
    synchronise()
    return time.perf_counter() - start


def median_seconds(predict: Callable[[np.ndarray], object], batches: np.ndarray) -> float:
    """For one batch, after a warm-up."""
    for batch in batches[:_WARM_UP]:
        predict(batch)
    return median(seconds_of(partial(predict, batch)) for batch in batches)


def peak_tensor_bytes(work: Callable[[], object]) -> int:
    """The most that the tensors which `work` makes take at one time, on the device that runs the model."""
    if torch.cuda.is_available():
        torch.cuda.reset_peak_memory_stats()
        before = torch.cuda.memory_allocated()
        work()
        return torch.cuda.max_memory_allocated() - before
    os.environ.setdefault("KINETO_LOG_LEVEL", "6")  # it would report on the GPU that it cannot find
    with torch.autograd.profiler.profile(profile_memory=True) as profile:
        work()
    assert profile.kineto_results
    changes = sorted((e.start_ns(), e.nbytes()) for e in profile.kineto_results.events() if e.name() == "[memory]")
    return max(accumulate(size for _, size in changes))


def describe_device(config: Config) -> str:
    if torch.cuda.is_available():
        return torch.cuda.get_device_name()
    precision = "bfloat16" if config.cpu_bfloat16 and cpu_has_bfloat16() else "float32"
    return f"{platform.machine()} CPU, {torch.get_num_threads()} threads, {precision}"


def trial_model(config: Config) -> Any:
    """With random weights, set up as for training."""
    model = build_model(described_model(config), config.filename).to(get_device())
    accelerate(model, config.cpu_bfloat16)
    return model


def trial_step(model: Any, config: Config, count: int) -> None:
    """Forward and backward, on noise."""
    size, samples = config.tiling.input_size, []
    for _ in range(count):
        if input_kind(config) == "tile":
            samples.append(DataSample().set_gt_label(0))
        elif config.model.get("bbox_head", {}).get("type") == "PixelHead":
            tile = {"img": np.zeros((size, size, 3)), "img_shape": (size, size), "ori_shape": (size, size)}
            samples.append(PackDefectPixels()(tile | {"img_id": 0, "pieces": []})["data_samples"])
        else:
            truth = InstanceData(bboxes=torch.tensor([[8.0, 8, 28, 24]]), labels=torch.tensor([0]))
            meta = {"img_shape": (size, size), "ori_shape": (size, size), "scale_factor": (1.0, 1.0)}
            samples.append(DetDataSample(metainfo=meta, gt_instances=truth))
    pixels = torch.rand(count, config.preprocessing.get("channels", 3), size, size) * 255
    with DefaultScope.overwrite_default_scope(config.default_scope):
        batch = model.data_preprocessor({"inputs": list(pixels), "data_samples": samples}, True)
        model.parse_losses(model(**batch, mode="loss"))[0].backward()


class TrialSteps(dict[str, float]):
    def seconds_per_tile(self, name: str, config: Config) -> float:
        """From two training steps, for a forecast. Each `name` is tried once."""
        if name not in self:
            model, count = trial_model(config), min(config.train_dataloader.batch_size, 4)
            self[name] = min(seconds_of(partial(trial_step, model, config, count)) for _ in range(2)) / count
        return self[name]
