"""Trains a model from a config."""

import copy
import math
from collections.abc import Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import msgspec
import torch
from mmengine.config import Config
from mmengine.dist import get_world_size, sync_random_seed

from weld_mm.data.options import DataOptions
from weld_mm.engine import loops, muon, samplers  # noqa: F401
from weld_mm.engine.config import config_name, input_kind, plain, require_runnable, section
from weld_mm.engine.datasets import RunData, data_options, recorded_options, training_data
from weld_mm.engine.feeds import Feed, film_feed, stock_feed, tile_feed
from weld_mm.engine.hardware import loader_workers, tune_process
from weld_mm.engine.hooks import BEST, LAST
from weld_mm.engine.models import Start, described_model, fresh_start
from weld_mm.engine.optimisation import accumulation_steps, rescale_schedule
from weld_mm.engine.processes import join_processes, main_process_first
from weld_mm.engine.runner import RecordRunner
from weld_mm.errors import UserError
from weld_mm.files import make_results_folder
from weld_mm.model_record import ModelRecord, Preprocessing, Tiling
from weld_mm.networks.checkpoints import Checkpoint
from weld_mm.networks.descriptions import require_registered_names, without_initial_weights
from weld_mm.networks.fine_tuning import FineTuning, load_for_classes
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
    # Data that a study has already read and split.
    split_data: RunData | None = None


def train(config: Config, options: TrainingOptions | None = None) -> Path:
    """Returns the last checkpoint."""
    config, options = copy.deepcopy(config), options or TrainingOptions()
    require_runnable(config)
    if options.amp and not torch.cuda.is_available():
        raise UserError(
            "--amp needs a CUDA device. On a CPU, bfloat16 is used by itself where there is hardware for it."
        )
    work_dir = options.work_dir or Path(config.work_dir or Path("work_dirs") / config_name(config))
    earlier, is_resumed = _earlier_checkpoint(config, options, work_dir)
    is_fine_tuned = bool(earlier and (not is_resumed or earlier.content["meta"].get("fine_tuned")))
    if earlier:
        _follow(config, earlier, is_resumed)
    tuning = section(config, "fine_tuning", FineTuning) if is_fine_tuned else FineTuning()
    tune_process()
    join_processes(config)
    if config.randomness.seed is None:
        config.randomness.seed = int(sync_random_seed())
    data = data_options(plain(config.data), options.data)
    config.data = recorded_options(data)
    make_results_folder(work_dir)

    with _open_feed(config, data, options, work_dir, earlier.record.seen_digests if earlier else set()) as feed:
        if earlier and is_resumed and earlier.record.trained_on != feed.facts["trained_on"]:
            raise UserError(f"{earlier.path} was trained on other images or labels. Fine-tune it with --init instead.")
        batches = math.ceil(feed.samples_per_epoch / (config.train_dataloader.batch_size * get_world_size()))
        usual = earlier.content["meta"]["epochs_option"] if earlier and is_resumed else tuning.epochs_for(batches)
        if epochs := options.epochs or usual:
            rescale_schedule(config, epochs)
        start = _start(config, feed.facts["classes"], earlier)
        config.model = start.description
        runner = _runner(config, _record(config, start, feed), feed, work_dir, options.amp, tuning)
        runner.resumed, runner.load_initial_weights = earlier if is_resumed else None, start.load
        runner.run_meta = {"epochs_option": epochs, "fine_tuned": is_fine_tuned}
        warnings = [*feed.warnings, *filter(None, [start.warning])]
        runner.announcements = [*_introduction(runner, None if is_resumed else earlier), *feed.notes, *warnings]
        if is_resumed and earlier:
            runner.record = earlier.record
        runner.train()
    for line in (*_conclusion(runner.record), *warnings, f"The checkpoints and curves are in {work_dir}."):
        runner.logger.info(line)
    return work_dir / LAST


def _open_feed(
    config: Config, data_section: DataOptions, options: TrainingOptions, work_dir: Path, seen_before: set[str]
) -> AbstractContextManager[Feed]:
    kind = input_kind(config)
    if kind == "stock":
        return stock_feed(config, data_section, seen_before)
    with main_process_first():
        data = options.split_data or training_data(data_section, work_dir, as_tiles=kind == "tile")
    return tile_feed(config, data, seen_before) if kind == "tile" else film_feed(config, data, work_dir, seen_before)


def _earlier_checkpoint(config: Config, options: TrainingOptions, work_dir: Path) -> tuple[Checkpoint | None, bool]:
    """The checkpoint to start from, and whether its run is continued rather than fine-tuned."""
    resume, init = options.resume or config.resume, options.init or config.load_from
    if isinstance(resume, Path) or (resume and (work_dir / LAST).exists()):
        resumed = Checkpoint.read(resume if isinstance(resume, Path) else work_dir / LAST)
        if "optimizer" not in resumed.content:
            raise UserError(f"{resumed.path} holds weights only. Resume from {LAST}, or fine-tune it with --init.")
        return resumed, True
    return Checkpoint.read(init) if init else None, False


def _follow(config: Config, earlier: Checkpoint, is_resumed: bool) -> None:
    """The record wins over the config: weights are worth little on pixels that are prepared in another way."""
    record = earlier.record
    require_registered_names(record.model, str(earlier.path))
    if (input_kind(config) == "tile") != (record.task == "classification"):
        raise UserError(f"{earlier.path} is a model for {record.task}, and {config.filename} is not.")
    if input_kind(config) == record.preprocessing.levels:
        config.preprocessing = msgspec.to_builtins(record.preprocessing)
        config.model.data_preprocessor = without_initial_weights(record.model).get("data_preprocessor")
    if is_resumed:
        config.tiling, config.data = msgspec.to_builtins(record.tiling), record.data
        config.randomness.seed = earlier.content["meta"]["seed"]


def _start(config: Config, classes: list[str], earlier: Checkpoint | None) -> Start:
    description = described_model(config, len(classes), with_weights=earlier is None)
    if earlier is None:
        with main_process_first():
            return fresh_start(description)
    load = partial(
        load_for_classes, checkpoint=earlier, description=description, classes=classes, origin=config.filename
    )
    return Start(description, earlier.record.pretrained, load)


def _record(config: Config, start: Start, feed: Feed) -> ModelRecord:
    model = without_initial_weights(start.description)
    # Now, rather than when the finished checkpoint is opened.
    require_registered_names(model, config.filename)
    return ModelRecord(
        name=config_name(config),
        model=model,
        preprocessing=section(config, "preprocessing", Preprocessing),
        tiling=section(config, "tiling", Tiling),
        pretrained=start.pretrained,
        data=plain(config.data),
        **feed.facts,
    )


def _runner(
    config: Config, record: ModelRecord, feed: Feed, work_dir: Path, amp: bool, tuning: FineTuning
) -> RecordRunner:
    loader, optimisation = dict(feed.train_loader), plain(config.optim_wrapper)
    if loader.get("num_workers") == "auto":
        loader["num_workers"] = loader_workers()
    if loader.get("num_workers"):
        # Spawned on every system, so that what works here works on Windows.
        loader = {"persistent_workers": True, "multiprocessing_context": "spawn"} | loader
    if tuning.lr_factor != 1:
        optimisation["optimizer"]["lr"] *= tuning.lr_factor
    keep = {"keep": tuning.keep} if tuning.keep else {}
    hooks = [hook | keep if hook.get("ema_type") == "RampedEMA" else hook for hook in plain(config.custom_hooks)]
    if amp:
        optimisation |= {"type": "AmpOptimWrapper", "loss_scale": "dynamic"}
    if wanted_batch := optimisation.pop("accumulate_to", None):
        batch = loader["batch_size"] * get_world_size()
        steps = math.ceil(feed.samples_per_epoch / batch) * config.train_cfg.max_epochs
        optimisation.setdefault("accumulative_counts", accumulation_steps(wanted_batch, batch, steps))
    return RecordRunner(
        config,
        record,
        work_dir,
        frozen=tuning.frozen,
        model=plain(config.model),
        train_dataloader=loader,
        train_cfg=config.train_cfg,
        optim_wrapper=optimisation,
        param_scheduler=config.param_scheduler,
        custom_hooks=hooks,
        **(feed.validation | {"val_cfg": config.val_cfg} if feed.validation else {}),
    )


def _introduction(runner: RecordRunner, fine_tuned: Checkpoint | None) -> list[str]:
    record, device = runner.record, next(runner.bare_model.parameters()).device
    precision = ", bfloat16" * runner.uses_bfloat16
    lines = [f"Training {record.name} on {device} ({torch.get_num_threads()} threads{precision}), seed {runner.seed}."]
    for name, summary in (("Training", record.trained_on), ("Validation", record.validated_on)):
        if summary:
            counts = "".join(f", {kind}: {count}" for kind, count in summary.defects.items())
            lines.append(f"{name} data: {summary.images}{' SIMULATED' * bool(summary.simulated_images)} images{counts}")
    if fine_tuned:
        lines.append(f"Fine-tuning {fine_tuned.path}, whose classes were {', '.join(fine_tuned.record.classes)}.")
    elif record.pretrained:
        lines.append(f"The backbone's first weights are {record.pretrained}.")
    return lines


def _conclusion(record: ModelRecord) -> list[str]:
    if not record.validated_on:
        return []
    if record.task == "classification":
        return [f"{BEST} is the checkpoint with the best validation macro-F1."]
    if not record.threshold:
        return ["The model found nothing on the validation images within the threshold's goal, so it has no threshold."]
    return [describe_threshold(record.threshold) + " SIMULATED" * bool(record.validated_on.simulated_images)]
