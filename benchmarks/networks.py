"""Prediction and a training step beside the plain eager module, and whether the fast paths agree with it.

Usage: python benchmarks/networks.py CHECKPOINT FILE.onnx, of lf_yolo_quick_320.
"""

import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import torch
from common import print_machine, print_ratios, real_data, side_by_side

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

BATCH = 8


@cache
def _plain_predictor(checkpoint: Path) -> Model:
    return model_of_checkpoint(checkpoint, exact=True)


def _predict(model: Model | Path, tiles: np.ndarray, batch: int) -> None:
    model = _plain_predictor(model) if isinstance(model, Path) else model
    for start in range(0, len(tiles), batch):
        model.predict_tiles(tiles[start : start + batch])


@cache
def _trainee(name: str, kind: str) -> tuple:
    config = load_config(name, {"cpu_bfloat16": kind == "bfloat16"})
    settings = config.optim_wrapper.optimizer
    own = {} if kind == "plain" else {key: True for key in ("fused", "foreach") if settings.get(key)}
    model = build_model(described_model(config), name) if kind == "plain" else trial_model(config)
    return config, model, getattr(torch.optim, settings.type)(model.parameters(), **own)


def _step(name: str, kind: str) -> None:
    config, model, optimiser = _trainee(name, kind)
    trial_step(model, config, BATCH)
    optimiser.step()
    optimiser.zero_grad()


def untuned(work: Callable[..., None], *arguments: object) -> Callable[[], None]:
    """In a process that keeps the allocator's defaults, as a plain script would. Ours tells it to keep freed memory."""
    return lambda: plain_process.submit(work, *arguments).result()


def time_prediction(title: str, checkpoint: Path, exported: Path) -> dict[str, Model]:
    models = {
        "plain with our allocator": _plain_predictor(checkpoint),
        "fast": model_of_checkpoint(checkpoint),
        "exported": Model.load(exported),
        "exported, float32": Model.load(exported, exact=True),
    }
    record = models["fast"].record
    planes = prepare(next(read_radiographs(FILMS[0])), record.preprocessing, record.tiling)
    tiles = cut_tiles(planes, tile_windows(*planes[0].shape[::-1], 320, 64)[: 4 * BATCH], 320, 128)
    works = {"plain eager": untuned(_predict, checkpoint, tiles, BATCH)}
    works |= {name: partial(_predict, model, tiles, BATCH) for name, model in models.items()}
    # What sending the tiles to the other process takes is not the plain module's time.
    seconds = side_by_side(works | {"sending": untuned(len, tiles)}, 5)
    seconds["plain eager"] -= seconds.pop("sending")
    print_ratios(f"{title}, a tile", seconds, len(tiles))
    return models


def time_step(name: str, rounds: int) -> None:
    works = {"plain eager": untuned(_step, name, "plain"), "plain with our allocator": partial(_step, name, "plain")}
    works |= {f"ours, {kind}": partial(_step, name, kind) for kind in ("bfloat16", "float32")}
    print_ratios(f"{name}, a tile of a training step", side_by_side(works, rounds), BATCH)


if __name__ == "__main__":
    FILMS = sorted((real_data() / "gdxray" / "val" / "images").iterdir())
    print_machine()
    plain_process = ProcessPoolExecutor(1, get_context("spawn"))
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
    time_step("lf_yolo_quick_320", 7)
    time_step("weldvgg_224", 2)
