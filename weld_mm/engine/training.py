"""Trains a detector from a config."""

import copy
import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import torch
from mmengine.config import Config
from mmengine.dist import get_rank, get_world_size, is_main_process, sync_random_seed

from weld_mm.detection.acceleration import accelerate
from weld_mm.detection.datasets import tiles_per_epoch
from weld_mm.detection.films import PreparedFilm, prepared_films
from weld_mm.engine import loops  # noqa: F401
from weld_mm.engine.checkpoints import Checkpoint
from weld_mm.engine.config import config_name, plain, section
from weld_mm.engine.datasets import RunData, data_options, recorded_options, training_data
from weld_mm.engine.fine_tuning import carried_over
from weld_mm.engine.hardware import loader_workers, tune_process
from weld_mm.engine.hooks import LAST
from weld_mm.engine.models import require_registered_names, with_classes, without_initial_weights
from weld_mm.engine.optimisation import accumulation_steps, rescale_schedule
from weld_mm.engine.processes import join_processes, main_process_first
from weld_mm.engine.runner import RecordRunner
from weld_mm.errors import UserError
from weld_mm.files import make_results_folder
from weld_mm.model_record import DataSummary, ModelRecord, Preprocessing, ThresholdGoal, Tiling
from weld_mm.scoring.thresholds import describe_threshold


@dataclass(frozen=True)
class TrainingOptions:
    """What the command line adds to a config."""

    data: Mapping[str, Any] = field(default_factory=dict)
    work_dir: Path | None = None
    epochs: int | None = None
    init: Path | None = None
    # True continues from the work folder's last checkpoint, if it has one.
    resume: Path | bool = False
    amp: bool = False


def train(config: Config, options: TrainingOptions | None = None) -> Path:
    """Returns the last checkpoint."""
    config, options = copy.deepcopy(config), options or TrainingOptions()
    work_dir = options.work_dir or Path(config.work_dir or Path("work_dirs") / config_name(config))
    resumed, init = _starting_points(config, options, work_dir)
    if options.amp and not torch.cuda.is_available():
        raise UserError(
            "--amp needs a CUDA device. On a CPU, bfloat16 is used by itself where there is hardware for it."
        )
    if epochs := options.epochs or (resumed and resumed.content["meta"].get("epochs_option")):
        rescale_schedule(config, epochs)
    if resumed:
        config.randomness.seed = resumed.content["meta"]["seed"]
    section(config, "threshold", ThresholdGoal)  # a mistake in it should not wait for the first validation
    tune_process()
    join_processes(config)
    if config.randomness.seed is None:
        config.randomness.seed = int(sync_random_seed())

    stated = data_options(resumed.record.data if resumed else plain(config.data), options.data)
    config.data = recorded_options(stated)
    with main_process_first():
        make_results_folder(work_dir)
        data = training_data(stated, work_dir)
    record = _record(config, data, resumed or init, is_resumed=bool(resumed))
    config.model = record.model if resumed or init else with_classes(plain(config.model), len(record.classes))

    training = data.samples(data.indices("train"))
    cache = work_dir / f".prepared_{get_rank()}"
    with prepared_films(training, record.classes, record.preprocessing, record.tiling, cache) as films:
        runner = _runner(config, record, data, films, work_dir, options.amp)
        runner.resumed, runner.run_meta = resumed, {"epochs_option": epochs}
        if init:
            runner.initial_weights = partial(
                carried_over, init, record.model, classes=record.classes, origin=config.filename
            )
        bfloat16 = accelerate(runner.bare_model, config.cpu_bfloat16)
        runner.announcements = [*_introduction(runner, bfloat16, init), *data.notes, *data.warnings]
        runner.train()
    if is_main_process():
        threshold = runner.record.threshold
        closing = (
            [describe_threshold(threshold) + " SIMULATED" * _is_simulated(record.validated_on)] if threshold else []
        )
        for line in (*closing, *data.warnings, f"The checkpoints and curves are in {work_dir}."):
            runner.logger.info(line)
    return work_dir / LAST


def _starting_points(config: Config, options: TrainingOptions, work_dir: Path) -> tuple[Checkpoint | None, ...]:
    """The checkpoint to resume and the one to fine-tune; at most one of them."""
    resume, init = options.resume or config.resume, options.init or config.load_from
    if isinstance(resume, Path) or (resume and (work_dir / LAST).exists()):
        resumed = Checkpoint.read(resume if isinstance(resume, Path) else work_dir / LAST)
        if "optimizer" not in resumed.content:
            raise UserError(f"{resumed.path} holds weights only. Resume from {LAST}, or fine-tune it with --init.")
        return resumed, None
    return None, Checkpoint.read(init) if init else None


def _record(config: Config, data: RunData, earlier: Checkpoint | None, is_resumed: bool) -> ModelRecord:
    training, validation = data.indices("train"), data.indices("val")
    trained_on = data.summary(training)
    classes = list(trained_on.defects)
    model = without_initial_weights(with_classes(plain(config.model), len(classes)))
    require_registered_names(model, config.filename)
    preprocessing, tiling = section(config, "preprocessing", Preprocessing), section(config, "tiling", Tiling)
    inherited: set[str] = set()
    if earlier:
        # Weights are worth nothing on pixels that are prepared in another way.
        require_registered_names(earlier.record.model, str(earlier.path))
        preprocessing, inherited = earlier.record.preprocessing, earlier.record.seen_digests - set(trained_on.digests)
        model["data_preprocessor"] = without_initial_weights(earlier.record.model).get("data_preprocessor")
    if earlier and is_resumed:
        tiling = earlier.record.tiling
        if earlier.record.trained_on != trained_on:
            raise UserError(f"{earlier.path} was trained on other images or labels. Fine-tune it with --init instead.")
    return ModelRecord(
        name=config_name(config),
        model=model,
        classes=classes,
        preprocessing=preprocessing,
        tiling=tiling,
        pixel_size_mm=data.pixel_size(training),
        data=plain(config.data),
        trained_on=trained_on,
        validated_on=data.summary(validation) if validation else None,
        leaking_validation_images=data.warn_of_leak(validation, inherited.union(trained_on.digests)),
        inherited_digests=sorted(inherited),
    )


def _runner(
    config: Config, record: ModelRecord, data: RunData, films: list[PreparedFilm], work_dir: Path, amp: bool
) -> RecordRunner:
    loader, optimisation = plain(config.train_dataloader), plain(config.optim_wrapper)
    loader["dataset"] |= {"films": films, "record": record, "seed": config.randomness.seed}
    if loader["num_workers"] == "auto":
        loader["num_workers"] = loader_workers()
    if loader["num_workers"]:
        # Spawned on every system, so that what works here works on Windows.
        loader = {"persistent_workers": True, "multiprocessing_context": "spawn"} | loader
    if amp:
        optimisation |= {"type": "AmpOptimWrapper", "loss_scale": "dynamic"}
    if wanted_batch := optimisation.pop("accumulate_to", None):
        batch = loader["batch_size"] * get_world_size()
        steps = math.ceil(sum(tiles_per_epoch(film.size, record.tiling.input_size) for film in films) / batch)
        counts = accumulation_steps(wanted_batch, batch, steps * config.train_cfg.max_epochs)
        optimisation.setdefault("accumulative_counts", counts)

    validation = {}
    if samples := data.samples(data.indices("val")):
        val_loader = plain(config.val_dataloader)
        val_loader["dataset"] |= {"samples": samples, "classes": record.classes}
        validation = {"val_dataloader": val_loader, "val_cfg": config.val_cfg, "val_evaluator": config.val_evaluator}
    return RecordRunner(
        config,
        record,
        work_dir,
        model=plain(config.model),
        train_dataloader=loader,
        train_cfg=config.train_cfg,
        optim_wrapper=optimisation,
        param_scheduler=config.param_scheduler,
        custom_hooks=config.custom_hooks,
        **validation,
    )


def _is_simulated(summary: DataSummary | None) -> bool:
    return bool(summary and summary.simulated_images)


def _introduction(runner: RecordRunner, bfloat16: bool, init: Checkpoint | None) -> list[str]:
    record, device = runner.record, next(runner.bare_model.parameters()).device
    precision = "bfloat16" if bfloat16 else "float32"
    lines = [
        f"Training {record.name} on {device} ({torch.get_num_threads()} threads, {precision}), seed {runner.seed}."
    ]
    for name, summary in (("Training", record.trained_on), ("Validation", record.validated_on)):
        if summary:
            counts = ", ".join(f"{count} {kind}" for kind, count in summary.defects.items()) or "no defects"
            lines.append(f"{name} data: {summary.images}{' SIMULATED' * _is_simulated(summary)} images with {counts}.")
    if init:
        lines.append(
            f"Fine-tuning {init.path}, with its preprocessing. Its classes were {', '.join(init.record.classes)}."
        )
    return lines
