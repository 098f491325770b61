"""The data of a training run, in the form that the Runner takes."""

from collections import UserList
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
from weld_mm.data.records import Sample
from weld_mm.data.tile_classes import class_counts
from weld_mm.data.vocabulary import find_class
from weld_mm.detection.datasets import tiles_per_epoch
from weld_mm.detection.films import prepared_films
from weld_mm.engine.config import plain, section
from weld_mm.engine.datasets import RunData
from weld_mm.engine.rehearsal import Rehearsal
from weld_mm.engine.stock_data import StockData
from weld_mm.model_record import DataSummary, Preprocessing, ThresholdGoal, Tiling

Options = dict[str, Any]


class Shared(UserList):
    """A list that the Runner, which copies its options several times over, leaves as it is."""

    def __deepcopy__(self, memo: object) -> "Shared":
        return self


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


def _facts(data: RunData, seen_before: set[str]) -> Options:
    """`seen_before` holds the digests of images that the starting weights were trained on."""
    training, held_out = data.indices("train"), data.indices("val")
    trained_on = data.summary(training)
    return {
        "classes": list(data.classes or trained_on.defects),
        "pixel_size_mm": data.pixel_size(training),
        "trained_on": trained_on,
        "validated_on": data.summary(held_out) if held_out else None,
        "leaking_validation_images": data.warn_of_leak(held_out, seen_before.union(trained_on.digests)),
        "inherited_digests": sorted(seen_before.difference(trained_on.digests)),
    }


def tile_loader(config: Config, split: str, samples: list[Sample], classes: list[str]) -> Options:
    loader = plain(config[f"{split}_dataloader"])
    labels = {name: find_class(name, classes) for name in class_counts(samples)}
    loader["dataset"] |= {
        "samples": Shared(samples),
        "classes": classes,
        "labels": {name: -1 if label is None else label for name, label in labels.items()},
        "preprocessing": section(config, "preprocessing", Preprocessing),
        "input_size": section(config, "tiling", Tiling).input_size,
    }
    return loader


@contextmanager
def tile_feed(config: Config, data: RunData, seen_before: set[str]) -> Iterator[Feed]:
    facts: Options = _facts(data, seen_before) | {"task": "classification"}
    training, held_out = data.samples(data.indices("train")), data.samples(data.indices("val"))
    if not config.preprocessing.get("full_scale"):
        config.preprocessing.full_scale = data.full_scale(data.indices("train"))
    loader = tile_loader(config, "train", training, facts["classes"])
    loader["dataset"]["seed"] = config.randomness.seed
    validation = {}
    if held_out:
        val_loader = tile_loader(config, "val", held_out, facts["classes"])
        validation = {"val_dataloader": val_loader, "val_evaluator": config.val_evaluator}
    yield Feed(loader, validation, len(training), facts, data.notes, data.warnings)


@contextmanager
def film_feed(config: Config, data: RunData, work_dir: Path, seen_before: set[str]) -> Iterator[Feed]:
    preprocessing, tiling = section(config, "preprocessing", Preprocessing), section(config, "tiling", Tiling)
    section(config, "threshold", ThresholdGoal)  # a mistake in it should not wait for the first validation
    facts = _facts(data, seen_before)
    training, held_out, classes = data.indices("train"), data.indices("val"), facts["classes"]
    validation = {}
    if held_out:
        val_loader = plain(config.val_dataloader)
        val_loader["dataset"] |= {"samples": data.samples(held_out), "classes": classes}
        validation = {"val_dataloader": val_loader, "val_evaluator": config.val_evaluator}

    cache = work_dir / f".prepared_{get_rank()}"
    rehearsal, own = section(config, "rehearsal", Rehearsal), data.samples(training)
    # A real film with simulated defects in it has its `film`.
    is_simulated = all(sample.simulated and not sample.film for sample in own)
    rehearsed = [] if is_simulated else rehearsal.samples(config, work_dir)
    notes = data.notes + [f"{rehearsal.share:.0%} of the tiles are from SIMULATED films (rehearsal.share)."] * bool(
        rehearsed
    )
    with prepared_films(own + rehearsed, classes, preprocessing, tiling, cache) as prepared:
        films = prepared[: len(own)]
        loader = plain(config.train_dataloader)
        loader["dataset"] |= {"films": films, "classes": classes, "seed": config.randomness.seed}
        loader["dataset"] |= {"input_size": tiling.input_size, "pad_value": preprocessing.pad_value}
        loader["dataset"] |= {"rehearsed": prepared[len(own) :], "rehearsed_share": rehearsal.share}
        tiles = sum(tiles_per_epoch(film.size, tiling.input_size) for film in films)
        yield Feed(loader, validation, tiles, facts, notes, data.warnings)


@contextmanager
def stock_feed(config: Config, options: DataOptions, seen_before: set[str]) -> Iterator[Feed]:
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
