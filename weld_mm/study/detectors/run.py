"""One run of a detector: train, test, count and time."""

import copy
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from mmengine.device import get_device

from weld_mm.detection.predictor import FilmDetector
from weld_mm.engine.config import load_config
from weld_mm.engine.datasets import RunData
from weld_mm.engine.test_run import TestOptions
from weld_mm.engine.testing import evaluate
from weld_mm.engine.training import TrainingOptions, train
from weld_mm.model_record import ModelRecord
from weld_mm.networks.checkpoints import Checkpoint
from weld_mm.radiograph.image import Source
from weld_mm.radiograph.preparation import prepare
from weld_mm.radiograph.reading import read_radiograph
from weld_mm.radiograph.tiling import cut_tiles, tile_windows
from weld_mm.study.cost import model_cost
from weld_mm.study.runs import TEST_FOLDER
from weld_mm.study.timing import describe_device, median_seconds

_TIMED_TILES = 30


def train_and_test(data: RunData, amp: bool, config_file: Path) -> dict[str, Any]:
    config, folder = load_config(config_file), config_file.parent
    path = train(config, TrainingOptions(work_dir=folder, resume=True, amp=amp, split_data=copy.deepcopy(data)))
    scores = evaluate(config, path, TestOptions(work_dir=folder / TEST_FOLDER, split_data=data))
    assert scores
    checkpoint = Checkpoint.read(path)
    record = checkpoint.record
    detector = FilmDetector.of(checkpoint.build().to(get_device()), record, config.cpu_bfloat16)
    tiles = _timed_tiles(data.dataset.samples[0].source, record)
    return {
        "split": scores["split"],
        "leaking_images": scores["leaking_images"],
        "pretrained": record.pretrained,
        **model_cost(config, classes=len(record.classes)),
        # One tile at a time, from pixels to boxes after NMS, as the paper's FPS is.
        "fps": 1 / median_seconds(partial(_calls_of, detector), tiles[:, None]),
        "device": describe_device(config),
        "training_seconds": sum(row["seconds"] for row in checkpoint.content["meta"]["history"]),
    }


def _calls_of(detector: FilmDetector, tiles: np.ndarray) -> list[Any]:
    found: list[Any] = detector.predict_tiles(tiles)
    if not detector.outlining:
        return found
    return [detector.outlining.calls(maps, tiles.shape[2], tiles.shape[1]) for maps in found]


def _timed_tiles(source: Source, record: ModelRecord) -> np.ndarray:
    """Tiles of the data, since the time that NMS takes depends on what is in them."""
    planes, size = prepare(read_radiograph(source), record.preprocessing, record.tiling), record.tiling.input_size
    windows = np.resize(tile_windows(planes[0].shape[1], len(planes[0]), size, 0), (_TIMED_TILES, 4))
    return cut_tiles(planes, windows, size, record.preprocessing.pad_value)
