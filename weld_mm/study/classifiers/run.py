"""What one run of a study of classifiers does. Each function ends with the config's file, in the run's folder."""

import copy
import shutil
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import torch
from mmengine.config import Config
from mmengine.device import get_device

from weld_mm.classification.classical import Classical, class_probabilities, search_grid
from weld_mm.classification.predictor import TileClassifier
from weld_mm.data.folds import stratified_folds
from weld_mm.data.tile_classes import tile_class
from weld_mm.engine.config import load_config, plain, section
from weld_mm.engine.datasets import RunData
from weld_mm.engine.hooks import BEST
from weld_mm.engine.optimisation import rescale_schedule
from weld_mm.engine.test_run import TestOptions
from weld_mm.engine.testing import evaluate
from weld_mm.engine.tile_testing import with_families
from weld_mm.engine.training import TrainingOptions, train
from weld_mm.explain.classifiers import ClassifierExplainer
from weld_mm.explain.road_tables import road_of_tiles, write_road
from weld_mm.model_record import Preprocessing
from weld_mm.networks.checkpoints import Checkpoint
from weld_mm.progress import map_in_threads
from weld_mm.radiograph.reading import read_radiograph
from weld_mm.radiograph.tile_pixels import prepare_tile
from weld_mm.scoring.tile_scores import TileScores
from weld_mm.study.cost import model_cost
from weld_mm.study.plan import Transfer
from weld_mm.study.runs import TEST_FOLDER
from weld_mm.study.timing import describe_device, median_seconds, peak_tensor_bytes, trial_model, trial_step

Job = Callable[[Path], dict[str, Any]]
ROAD_FOLDER, TRANSFER_PREFIX = "ROAD", "transfer_to_"
_SEARCH_FOLDS = 5
_TIMED_TILES = 20


def train_and_test(data: RunData, amp: bool, with_cost: bool, config_file: Path) -> dict[str, Any]:
    config, folder = load_config(config_file), config_file.parent
    last = train(config, TrainingOptions(work_dir=folder, resume=True, amp=amp, split_data=data))
    evaluate(config, folder / BEST, TestOptions(work_dir=folder / TEST_FOLDER, split="test", split_data=data))
    trained = Checkpoint.read(last)
    seconds = [row["seconds"] for row in trained.content["meta"]["history"]]
    result = {"pretrained": trained.record.pretrained, "epoch_seconds": seconds, "tiles": len(data.indices("train"))}
    result |= _cost(config, Checkpoint.read(folder / BEST)) if with_cost else {}
    # With the optimiser's state it is three times the size, and a finished run needs only the best weights.
    last.unlink()
    return result


def _cost(config: Config, checkpoint: Checkpoint) -> dict[str, Any]:
    record = checkpoint.record
    size, channels = record.tiling.input_size, record.preprocessing.channels
    tiles = np.random.default_rng(0).uniform(0, 255, (_TIMED_TILES, 1, size, size, channels)).astype(np.float32)

    def two_updates() -> None:
        model, settings = trial_model(config), plain(config.optim_wrapper.optimizer)
        optimiser = getattr(torch.optim, settings.pop("type"))(model.parameters(), **settings)
        # The optimiser's state exists only from the second on.
        for _ in range(2):
            trial_step(model, config, config.train_dataloader.batch_size)
            optimiser.step()
            optimiser.zero_grad()

    model = checkpoint.build().to(get_device())
    weights = sum(tensor.nbytes for tensor in checkpoint.weights.values())
    fast = TileClassifier.of(model, record, config.cpu_bfloat16)
    return model_cost(config, classes=len(record.classes)) | {
        "weight_bytes": weights,
        "latency_seconds": median_seconds(fast.predict_tiles, tiles),
        "inference_bytes": weights + peak_tensor_bytes(lambda: fast.predict_tiles(tiles[0])),
        "training_bytes": peak_tensor_bytes(two_updates),
        "device": describe_device(config),
    }


def fit_classical(data: RunData, by_film: bool, seed: int, config_file: Path) -> dict[str, Any]:
    """The model is not kept: its config and seed make it again."""
    recipe = section(load_config(config_file, needs="classical"), "classical", Classical)
    training, test = data.indices("train"), data.indices("test")
    preprocessing = Preprocessing("tile", channels=1, full_scale=data.full_scale(training))

    def pixels_of(indices: list[int]) -> np.ndarray:
        tiles = map_in_threads(
            lambda sample: prepare_tile(read_radiograph(sample.source), preprocessing, recipe.input_size).ravel(),
            data.samples(indices),
            "Reading tiles",
        )
        return np.fromiter(tiles, np.dtype((np.float32, recipe.input_size**2)), len(indices))

    pixels = pixels_of(training)
    labels = np.array([data.classes.index(tile_class(sample)) for sample in data.samples(training)])
    settings: dict[str, Any] = {}
    if recipe.search:
        groups = [data.kinship.families.leader(index) for index in training] if by_film else None
        held_out = stratified_folds(labels, groups, _SEARCH_FOLDS, seed)
        folds = [(np.setdiff1d(np.arange(len(labels)), fold), fold) for fold in held_out]
        settings, _ = search_grid(recipe, pixels, labels, folds, seed)
    probabilities = class_probabilities(recipe.fit(pixels, labels, settings, seed), pixels_of(test), len(data.classes))
    scores = TileScores.of(data.samples(test), data.classes, probabilities)
    with_families(scores, data, test).write(config_file.with_name(TEST_FOLDER))
    return {"settings": recipe.settings | settings}


def road_on_test_set(data: RunData, config_file: Path) -> dict[str, Any]:
    load_config(config_file)  # for its custom imports
    _write_road(config_file.parents[1] / BEST, data, config_file.parent)
    return {}


def _write_road(checkpoint: Path, data: RunData, folder: Path) -> None:
    write_road(road_of_tiles(ClassifierExplainer.load(checkpoint), data.samples(data.indices("test"))), folder)


def transfer(
    sides: Mapping[int, RunData], recipe: Transfer, amp: bool, with_road: bool, config_file: Path
) -> dict[str, Any]:
    """`sides` holds, for each number of shots, the other data with the shots as its training split."""
    config, start = load_config(config_file), config_file.parents[1] / BEST
    tuning = copy.deepcopy(config)
    rescale_schedule(tuning, recipe.epochs)
    tuning.optim_wrapper.optimizer.lr *= recipe.rate_factor
    tuning.default_hooks.checkpoint.interval = recipe.epochs
    for shots, data in sides.items():
        folder, checkpoint = config_file.with_name(f"shots_{shots}"), start
        if data.indices("train"):
            options = TrainingOptions(work_dir=folder / "tuning", init=start, amp=amp, split_data=data)
            checkpoint = train(tuning, options)
        evaluate(config, checkpoint, TestOptions(work_dir=folder, split="test", split_data=data))
        if with_road:
            _write_road(checkpoint, data, folder)
        shutil.rmtree(folder / "tuning", ignore_errors=True)
    return {"shots": {str(shots): len(data.indices("train")) for shots, data in sides.items()}}
