"""Prediction and a training step beside the plain eager module, and whether the fast paths agree with it.

Usage: python benchmarks/networks.py CHECKPOINT FILE.onnx, of lf_yolo_quick_320.
"""

import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import torch
from common import print_machine, print_ratios, real_data, side_by_side
from mmengine.optim import OptimWrapper

from weld_mm.engine.config import load_config
from weld_mm.engine.hardware import tune_process
from weld_mm.engine.inspecting import model_of_checkpoint
from weld_mm.engine.models import described_model
from weld_mm.engine.training import TrainingOptions, train
from weld_mm.export.onnx_file import export
from weld_mm.export.parity import Parity
from weld_mm.inspection import Model
from weld_mm.networks.descriptions import build_model
from weld_mm.radiograph.preparation import prepare
from weld_mm.radiograph.reading import read_radiographs
from weld_mm.radiograph.tiling import cut_tiles, tile_windows
from weld_mm.study.timing import trial_model, trial_step


def time_prediction(title: str, checkpoint: Path, exported: Path) -> dict[str, Model]:
    models = {
        "plain eager": model_of_checkpoint(checkpoint, exact=True),
        "fast": model_of_checkpoint(checkpoint),
        "exported": Model.load(exported),
        "exported, float32": Model.load(exported, exact=True),
    }
    record = models["fast"].record
    planes = prepare(next(read_radiographs(FILMS[0])), record.preprocessing, record.tiling)
    tiles = cut_tiles(planes, tile_windows(*planes[0].shape[::-1], 320, 64)[:8], 320, 128)
    for batch in (8, 1):
        works = {name: partial(_in_batches, model, tiles, batch) for name, model in models.items()}
        print_ratios(f"{title}, a tile in batches of {batch}", side_by_side(works, 7), len(tiles))
    return models


def _in_batches(model: Model, tiles: np.ndarray, batch: int) -> None:
    for start in range(0, len(tiles), batch):
        model.predict_tiles(tiles[start : start + batch])


def time_step(name: str, batch: int, rounds: int) -> None:
    config = load_config(name)

    def update(model: torch.nn.Module, **options: bool) -> Callable[[], None]:
        optimiser = OptimWrapper(
            getattr(torch.optim, config.optim_wrapper.optimizer.type)(model.parameters(), **options)
        )
        return lambda: (trial_step(model, config, batch), optimiser.step(), optimiser.zero_grad())

    own = {key: True for key in ("fused", "foreach") if config.optim_wrapper.optimizer.get(key)}
    works = {
        "plain eager": update(build_model(described_model(config), name)),
        "ours": update(trial_model(config), **own),
    }
    config.cpu_bfloat16 = False
    works["ours, float32"] = update(trial_model(config), **own)
    print_ratios(f"{name}, a tile of a training step of {batch}", side_by_side(works, rounds), batch)


if __name__ == "__main__":
    FILMS = sorted((real_data() / "gdxray" / "val" / "images").iterdir())
    print_machine()
    # For the plain module too, which is the faster for it.
    tune_process()
    plain, *others = time_prediction("Width 0.5", Path(sys.argv[1]), Path(sys.argv[2])).items()
    radiographs = [next(read_radiographs(path)) for path in FILMS]
    expected = list(map(plain[1].calls, radiographs))
    for name, model in others:
        parity = Parity()
        for radiograph, calls in zip(radiographs, expected, strict=True):
            parity.add(calls, model.calls(radiograph), model.record.threshold_score, radiograph.source.stem)
        print(f"{name}: {parity.calls} calls, least IoU {parity.iou:.3f}, scores within {parity.score_gap:.4f}")
        print(*parity.faults, sep="\n")
    with tempfile.TemporaryDirectory() as folder:
        # Timing needs no trained weights.
        wide = {"model.backbone.width": 1.0, "model.neck.width": 1.0, "data.simulated_films": 5, "log_level": "ERROR"}
        checkpoint = train(load_config("lf_yolo_quick_320", wide), TrainingOptions(work_dir=Path(folder), epochs=3))
        export(checkpoint, Path(folder) / "wide.onnx", [])
        time_prediction("Width 1", checkpoint, Path(folder) / "wide.onnx")
    time_step("lf_yolo_quick_320", 8, 7)
    time_step("weldvgg_224", 8, 2)
