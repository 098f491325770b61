"""One run of a study, in a process of its own: train, test, count and time."""

import json
import platform
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np
import torch
from filelock import FileLock
from mmengine.config import Config
from mmengine.device import get_device

from weld_mm.detection.predictor import FilmDetector
from weld_mm.engine.config import load_config
from weld_mm.engine.testing import TestOptions, evaluate
from weld_mm.engine.training import TrainingOptions, train
from weld_mm.errors import UserError
from weld_mm.files import read_text, write_json
from weld_mm.model_record import ModelRecord
from weld_mm.networks.acceleration import cpu_has_bfloat16
from weld_mm.networks.checkpoints import Checkpoint
from weld_mm.radiograph.image import Source
from weld_mm.radiograph.preparation import prepare
from weld_mm.radiograph.reading import read_radiograph
from weld_mm.radiograph.tiling import cut_tiles, tile_windows
from weld_mm.study.cost import model_cost
from weld_mm.study.plan import ORDER, RESULT, TEST_FOLDER
from weld_mm.study.timing import tiles_per_second

RESULT_VERSION = 1
_TIMED_TILES = 30


def carry_out(folder: Path) -> None:
    """`folder` holds the order and its config. The result is written last, and marks the run as finished."""
    started = time.perf_counter()
    order = json.loads(read_text(folder / ORDER))
    config = load_config(folder / order["config"])
    path = train(config, TrainingOptions(work_dir=folder, resume=True, amp=order["amp"]))
    scores = evaluate(config, path, TestOptions(work_dir=folder / TEST_FOLDER))
    assert scores
    checkpoint = Checkpoint.read(path)
    record = checkpoint.record
    detector = FilmDetector.of(checkpoint.build().to(get_device()), record, config.cpu_bfloat16)
    result: dict[str, Any] = {
        "version": RESULT_VERSION,
        "signature": order["signature"],
        "split": scores["split"],
        "leaking_images": scores["leaking_images"],
        "pretrained": record.pretrained,
        **model_cost(config, classes=len(record.classes)),
        "fps": tiles_per_second(
            detector, _timed_tiles(Source(Path(order["timed_image"]), order["timed_frame"]), record)
        ),
        "device": _device(config),
        "training_seconds": sum(row["seconds"] for row in checkpoint.content["meta"]["history"]),
    }
    write_json(folder / RESULT, result | {"seconds": time.perf_counter() - started})


def _timed_tiles(source: Source, record: ModelRecord) -> np.ndarray:
    """Tiles of the data, since the time that NMS takes depends on what is in them."""
    pixels, size = prepare(read_radiograph(source), record.preprocessing, record.tiling), record.tiling.input_size
    windows = np.resize(tile_windows(pixels.shape[1], len(pixels), size, 0), (_TIMED_TILES, 4))
    return cut_tiles(pixels, windows, size, record.preprocessing.pad_value)


def _device(config: Config) -> str:
    if torch.cuda.is_available():
        return torch.cuda.get_device_name()
    precision = "bfloat16" if config.cpu_bfloat16 and cpu_has_bfloat16() else "float32"
    return f"{platform.machine()} CPU, {torch.get_num_threads()} threads, {precision}"


def main(folder: Path) -> None:
    try:
        # The process of a study that was killed may still be ending.
        with FileLock(folder / ".lock"):
            carry_out(folder)
    except UserError as error:
        sys.exit(str(error))
