"""The runs of a study of classifiers."""

import copy
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

from mmengine.config import Config

from weld_mm.classification.classical import Classical
from weld_mm.data.folds import make_folds
from weld_mm.data.options import DataOptions
from weld_mm.data.tile_classes import class_counts
from weld_mm.data.transfer import Target, draw_shots, match_films
from weld_mm.engine.config import apply_overrides, input_kind, plain, require_runnable, section
from weld_mm.engine.datasets import RunData, data_options
from weld_mm.engine.optimisation import rescale_schedule
from weld_mm.errors import UserError
from weld_mm.files import unique_stem
from weld_mm.study.classifiers import run as work
from weld_mm.study.classifiers.report import Setting, classifier_report
from weld_mm.study.plan import Entry, Study, StudyOptions, load_beside
from weld_mm.study.report import Report
from weld_mm.study.runs import Run, config_signature, data_signature, signature_of
from weld_mm.study.timing import TrialSteps

# For forecasts.
_CLASSICAL_SECONDS_PER_TILE, _ROAD_SECONDS_PER_TILE, _SECONDS_BESIDE_TRAINING = 0.01, 0.4, 3


class ClassifierDesign:
    def __init__(self, study: Study, config: Config, options: StudyOptions, work_dir: Path) -> None:
        self.study, self.options, self.work_dir, self.beside = study, options, work_dir, Path(config.filename).parent
        if study.transfer.required and not study.transfer.dirs:
            raise UserError("This study needs the folder of tiles to transfer to (--transfer DIR).")
        chosen = data_options(plain(config.get("data", {})), options.data)
        data = RunData.read(chosen, work_dir, as_tiles=True)
        self.data_section, self.trials = data.section(chosen), TrialSteps()
        by_film, (seed,) = study.protocol == "default", study.seeds

        self.targets: dict[str, tuple[RunData, Target]] = {}
        taken: set[str] = set()
        for folder in study.transfer.dirs:
            other = RunData.read(DataOptions(dirs=[folder]), work_dir, as_tiles=True)
            target = match_films(data.dataset, data.kinship, other.dataset, other.kinship, by_film)
            self.targets[unique_stem(Path(folder).resolve().name, taken)] = other, target
        left_out = {index for _, target in self.targets.values() for index in target.left_out_of_source}
        self.folds = make_folds(data.dataset, data.kinship, left_out, study.folds, study.test_fraction, by_film, seed)
        self.data = replace(data, classes=list(class_counts(data.samples(self.folds.training_pool))))
        self.fold_data = [self.data.with_splits(self.folds.splits(n)) for n in range(len(self.folds.held_out))]
        del self.fold_data[study.run_folds or study.folds :]
        self.notes = data.notes + self.folds.notes

    def _config(self, entry: Entry) -> Config:
        config = load_beside(self.beside, entry.config)
        if "classical" in config:
            apply_overrides(config, entry.options | ({"classical.search": True} if self.study.search else {}))
            section(config, "classical", Classical)
            return config
        require_runnable(config)
        if input_kind(config) != "tile":
            raise UserError(f"{config.filename} is not a classifier of tiles, so it cannot join this study.")
        apply_overrides(config, entry.options | dict(self.options.overrides))
        if self.study.epochs:
            rescale_schedule(config, self.study.epochs)
        config.randomness.seed, config.data = self.study.seeds[0], self.data_section
        return config

    def runs_of(self, entry: Entry) -> list[Run]:
        base, runs, by_film = self._config(entry), [], self.study.protocol == "default"
        for number, data in enumerate(self.fold_data):
            config, seed, is_classical = copy.deepcopy(base), self.study.seeds[0] + number, "classical" in base
            if is_classical:
                job = partial(work.fit_classical, data, by_film, seed)
            else:
                config.randomness.seed = seed
                job = partial(work.train_and_test, data, self.options.amp, number == 0)
            signature = signature_of(config_signature(config), data_signature(data), seed, self.options.amp)
            folder = self.work_dir / entry.key / f"fold_{number + 1}"
            runs.append(run := Run(entry, f"fold {number + 1}", folder, signature, config, job))
            runs += [] if is_classical else self._followers(run, number)
        return runs

    def _followers(self, run: Run, number: int) -> list[Run]:
        """What is done with one fold's network. ROAD is for the first fold's, as the paper's is for one."""
        transfer, with_road, followers = self.study.transfer, self.study.road and number == 0, []

        def follow(name: str, signature: str, job: work.Job) -> None:
            label = f"{run.label}, {name.replace('_', ' ', 2)}"
            followers.append(Run(run.entry, label, run.folder / name, signature, run.config, job, after=run))

        if with_road:
            follow(work.ROAD_FOLDER, run.signature, partial(work.road_on_test_set, self.fold_data[number]))
        for name, (other, target) in self.targets.items():
            drawn = draw_shots(target, transfer.shots, run.config.randomness.seed)
            sides = {
                shots: replace(other.with_splits(each), classes=self.data.classes) for shots, each in drawn.items()
            }
            parts = [data_signature(side) for side in sides.values()], transfer.epochs, transfer.rate_factor, with_road
            job = partial(work.transfer, sides, transfer, self.options.amp, with_road)
            follow(work.TRANSFER_PREFIX + name, signature_of(run.signature, *parts), job)
        return followers

    def forecast(self, run: Run) -> float:
        tiles = len(self.fold_data[0].indices("train"))
        if "classical" in run.config:
            return tiles * _CLASSICAL_SECONDS_PER_TILE * (30 if run.config.classical.get("search") else 1)
        pace = self.trials.seconds_per_tile(run.entry.key, run.config)
        if run.folder.name == work.ROAD_FOLDER:
            return len(self.folds.test) * (_ROAD_SECONDS_PER_TILE + 6 * pace)
        if run.after:
            passes = sum(self.study.transfer.shots) * len(self.data.classes) * self.study.transfer.epochs
        else:
            passes = tiles * run.config.train_cfg.max_epochs
        return passes * pace + _SECONDS_BESIDE_TRAINING

    def report(self, runs: list[Run], failures: Mapping[str, str]) -> Report:
        targets = {name: target for name, (_, target) in self.targets.items()}
        return classifier_report(Setting(self.study, self.data, self.folds, targets), runs, failures)
