"""The runs of a study of detectors."""

import copy
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

from mmengine.config import Config

from weld_mm.detection.datasets import tiles_per_epoch
from weld_mm.engine.config import apply_overrides, input_kind, plain, require_runnable, section
from weld_mm.engine.datasets import data_options, training_data
from weld_mm.engine.optimisation import rescale_schedule
from weld_mm.errors import UserError
from weld_mm.model_record import Preprocessing, Tiling
from weld_mm.radiograph.preparation import prepared_size
from weld_mm.study.detectors.report import comparison_report
from weld_mm.study.detectors.run import train_and_test
from weld_mm.study.plan import Entry, Study, StudyOptions, load_beside
from weld_mm.study.report import Report
from weld_mm.study.runs import Run, config_signature, data_signature, signature_of
from weld_mm.study.timing import TrialSteps

_EPOCHS = {"default": 30, "paper": 500}
_PAPER_HELD_OUT = 0.1
_SECONDS_BESIDE_TRAINING = 20


def epoch_count(study: Study) -> int:
    return study.epochs or _EPOCHS[study.protocol]


def entry_config(study: Study, entry: Entry, beside: Path, overrides: Mapping[str, Any]) -> Config:
    config = load_beside(beside, entry.config)
    require_runnable(config)
    if input_kind(config) != "film":
        raise UserError(f"{config.filename} is not a detector of radiographs, so it cannot join this study.")
    if study.protocol == "default" and entry.recipe:
        recipe = load_beside(beside, entry.recipe).to_dict()
        recipe["model"] |= {part: plain(config.model[part]) for part in ("backbone", "neck")}
        config = Config(recipe | {"custom_imports": plain(config.custom_imports)}, filename=config.filename)
    if study.protocol == "paper":
        config.preprocessing.conditioning = "none"
        if entry.paper and (size := entry.paper.input_size):
            # Whatever the usual input size would resize is resized to this one too.
            config.tiling.resize_within *= max(size / config.tiling.input_size, config.tiling.input_size / size)
            config.tiling.input_size = size
    apply_overrides(config, entry.options | dict(overrides))
    rescale_schedule(config, epoch_count(study))
    # Nothing is chosen by validation, so once at the end is enough.
    config.train_cfg.val_interval = epoch_count(study)
    return config


class DetectorDesign:
    def __init__(self, study: Study, config: Config, options: StudyOptions, work_dir: Path) -> None:
        self.study, self.options, self.work_dir, self.beside = study, options, work_dir, Path(config.filename).parent
        held_out = {"val_fraction": _PAPER_HELD_OUT} if study.protocol == "paper" else {}
        chosen = data_options(held_out | plain(config.get("data", {})), options.data)
        self.data = training_data(chosen, work_dir)
        if not (self.data.indices("val") or self.data.indices("test")):
            raise UserError(f"{self.data.dataset.name} has no image to score on. A study needs at least two films.")
        self.data_section, self.notes, self.trials = self.data.section(chosen), self.data.notes, TrialSteps()

    def runs_of(self, entry: Entry) -> list[Run]:
        base, runs = entry_config(self.study, entry, self.beside, self.options.overrides), []
        for seed in self.study.seeds:
            config = copy.deepcopy(base)
            config.randomness.seed, config.data = seed, self.data_section
            signature = signature_of(config_signature(config), data_signature(self.data), self.options.amp)
            work = partial(train_and_test, self.data, self.options.amp)
            runs.append(Run(entry, f"seed {seed}", self.work_dir / entry.key / f"seed_{seed}", signature, config, work))
        return runs

    def forecast(self, run: Run) -> float:
        tiling, training = section(run.config, "tiling", Tiling), self.data.samples(self.data.indices("train"))
        preprocessing = section(run.config, "preprocessing", Preprocessing)
        sizes = (prepared_size(*sample.size, sample.pixel_size, preprocessing, tiling) for sample in training)
        tiles = epoch_count(self.study) * sum(tiles_per_epoch(size, tiling.input_size) for size in sizes)
        return tiles * self.trials.seconds_per_tile(run.entry.key, run.config) + _SECONDS_BESIDE_TRAINING

    def report(self, runs: list[Run], failures: Mapping[str, str]) -> Report:
        return comparison_report(self.study, epoch_count(self.study), runs, failures)
