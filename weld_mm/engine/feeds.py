"""The data of a training run, in the form that the Runner takes."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mmdet.registry import DATASETS
from mmengine.config import Config
from mmengine.dist import get_rank
from mmengine.registry import DefaultScope

from weld_mm.data.options import DataOptions
from weld_mm.detection.datasets import tiles_per_epoch
from weld_mm.detection.films import prepared_films
from weld_mm.engine.config import plain, section
from weld_mm.engine.datasets import training_data
from weld_mm.engine.processes import main_process_first
from weld_mm.engine.stock_data import StockData
from weld_mm.model_record import DataSummary, Preprocessing, ThresholdGoal, Tiling

Options = dict[str, Any]


@dataclass(frozen=True)
class Feed:
    train_loader: Options
    # `val_dataloader` and `val_evaluator`, or nothing.
    validation: Options
    samples_per_epoch: int
    # The model record's fields about its data.
    facts: Options
    notes: list[str]
    warnings: list[str]


@contextmanager
def film_feed(config: Config, options: DataOptions, work_dir: Path, seen_before: set[str]) -> Iterator[Feed]:
    """`seen_before` holds the digests of images that the starting weights were trained on."""
    preprocessing, tiling = section(config, "preprocessing", Preprocessing), section(config, "tiling", Tiling)
    section(config, "threshold", ThresholdGoal)  # a mistake in it should not wait for the first validation
    with main_process_first():
        data = training_data(options, work_dir)
    training, held_out = data.indices("train"), data.indices("val")
    trained_on = data.summary(training)
    classes = list(trained_on.defects)
    facts = {
        "classes": classes,
        "pixel_size_mm": data.pixel_size(training),
        "trained_on": trained_on,
        "validated_on": data.summary(held_out) if held_out else None,
        "leaking_validation_images": data.warn_of_leak(held_out, seen_before.union(trained_on.digests)),
        "inherited_digests": sorted(seen_before.difference(trained_on.digests)),
    }
    validation = {}
    if held_out:
        val_loader = plain(config.val_dataloader)
        val_loader["dataset"] |= {"samples": data.samples(held_out), "classes": classes}
        validation = {"val_dataloader": val_loader, "val_evaluator": config.val_evaluator}

    cache = work_dir / f".prepared_{get_rank()}"
    with prepared_films(data.samples(training), classes, preprocessing, tiling, cache) as films:
        loader = plain(config.train_dataloader)
        loader["dataset"] |= {"films": films, "classes": classes, "seed": config.randomness.seed}
        loader["dataset"] |= {"input_size": tiling.input_size, "pad_value": preprocessing.pad_value}
        tiles = sum(tiles_per_epoch(film.size, tiling.input_size) for film in films)
        yield Feed(loader, validation, tiles, facts, data.notes, data.warnings)


@contextmanager
def stock_feed(config: Config, options: DataOptions, work_dir: Path, seen_before: set[str]) -> Iterator[Feed]:
    data = StockData(config, options)
    (loader, _), (val_loader, evaluator) = data.loader_and_evaluator("train"), data.loader_and_evaluator("val")
    with DefaultScope.overwrite_default_scope("mmdet"):
        dataset = loader["dataset"] = DATASETS.build(loader["dataset"])
    facts = {
        "classes": list(dataset.metainfo["classes"]),
        "trained_on": DataSummary(len(dataset), 0, {}, []),
        "inherited_digests": sorted(seen_before),
    }
    yield Feed(
        loader, {"val_dataloader": val_loader, "val_evaluator": evaluator}, len(dataset), facts, [], data.warnings
    )
