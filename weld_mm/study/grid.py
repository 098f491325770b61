"""Runs a study: every model with every seed, each once."""

import copy
import hashlib
import json
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import msgspec
import torch
from filelock import FileLock, Timeout

from weld_mm.detection.datasets import tiles_per_epoch
from weld_mm.engine.config import config_name, load_config, plain, section
from weld_mm.engine.datasets import RunData, data_options, recorded_options, training_data
from weld_mm.engine.hardware import tune_process
from weld_mm.errors import UserError
from weld_mm.files import make_results_folder, read_text, write_json, write_text
from weld_mm.model_record import Tiling, parse
from weld_mm.radiograph.preparation import prepared_size
from weld_mm.study.comparison import write_comparison
from weld_mm.study.plan import (
    ORDER,
    PAPER_HELD_OUT,
    RESULT,
    Entry,
    Run,
    Study,
    chosen_entries,
    entry_config,
    signature_of,
)
from weld_mm.study.processes import LOG, run_apart
from weld_mm.study.timing import training_seconds_per_tile

_SECONDS_BESIDE_TRAINING = 20


@dataclass(frozen=True)
class StudyOptions:
    """What the command line adds to a study's config. `overrides` go to every model's config."""

    data: Mapping[str, Any] = field(default_factory=dict)
    settings: Mapping[str, Any] = field(default_factory=dict)
    overrides: Mapping[str, Any] = field(default_factory=dict)
    work_dir: Path | None = None
    only: Sequence[str] = ()
    added: Sequence[str] = ()
    amp: bool = False
    dry_run: bool = False


def run_study(name_or_path: str | Path, options: StudyOptions, say: Callable[[str], None]) -> dict[str, str]:
    """Returns why each failed run failed."""
    config = load_config(name_or_path, needs="study")
    stated = plain(config.study) | dict(options.settings)
    stated["models"] = [*stated.get("models", []), *({"config": name} for name in options.added)]
    study = parse(stated, Study, f"The study in {config.filename}")
    wanted = chosen_entries(study, [*options.only, *(Entry(name).key for name in options.added if options.only)])
    work_dir = (options.work_dir or Path("work_dirs") / config_name(config)).resolve()
    make_results_folder(work_dir)
    try:
        lock = FileLock(work_dir / ".lock").acquire(blocking=False)
    except Timeout:
        raise UserError(f"Another study is running in {work_dir}.") from None

    with lock:
        held_out = {"val_fraction": PAPER_HELD_OUT} if study.protocol == "paper" else {}
        chosen_data = data_options(held_out | plain(config.get("data", {})), options.data)
        data = training_data(chosen_data, work_dir)
        if not (data.indices("val") or data.indices("test")):
            raise UserError(f"{data.dataset.name} has no image to score on. A study needs at least two films.")
        for note in data.notes:
            say(note)
        section_of_runs = recorded_options(
            msgspec.structs.replace(chosen_data, dirs=list(map(str, data.dataset.roots)))
        )
        runs, failures = _plan(study, wanted, Path(config.filename).parent, section_of_runs, data, work_dir, options)
        pending = [run for run in runs if run.entry in wanted and not run.is_finished]
        forecasts = _forecasts(pending, data, study)
        done = sum(run.entry in wanted for run in runs) - len(pending)
        say(f"{len(pending)} runs to do and {done} finished. Expect about {_duration(sum(forecasts))}.")
        if options.dry_run:
            for run, seconds in zip(pending, forecasts, strict=True):
                say(f"  {run}: {_duration(seconds)}")
            return failures

        pace = [0.0, 0.0]  # seconds taken and seconds forecast, so far
        for number, run in enumerate(pending):
            left = sum(forecasts[number:]) * (pace[0] / pace[1] if pace[1] else 1)
            say(f"Run {number + 1} of {len(pending)}: {run}. About {_duration(left)} left. Its log: {run.folder / LOG}")
            started = time.monotonic()
            _write_order(run, data, options.amp)
            if reason := run_apart("weld_mm.study.run", run.folder):
                failures[str(run)] = reason
                say(f"  FAILED: {reason}")
            else:
                pace = [pace[0] + time.monotonic() - started, pace[1] + forecasts[number]]
        say(write_comparison(study, runs, failures, work_dir))
        say(f"The tables and the plot are in {work_dir}.")
    return failures


def _plan(
    study: Study,
    wanted: list[Entry],
    beside: Path,
    data_section: dict[str, Any],
    data: RunData,
    work_dir: Path,
    options: StudyOptions,
) -> tuple[list[Run], dict[str, str]]:
    """The runs that are wanted, and those of other models that an earlier call may have finished."""
    facts = [
        (each.digest, each.polarity, sample.split, [(defect.name, defect.box) for defect in sample.defects])
        for sample, each in zip(data.dataset.samples, data.kinship.prints, strict=True)
    ]
    data_signature = hashlib.sha256(json.dumps(facts).encode()).hexdigest()
    runs, failures = [], {}
    for entry in study.models:
        if entry not in wanted and not (work_dir / entry.key).is_dir():
            continue
        try:
            base = entry_config(study, entry, beside, options.overrides)
        except UserError as error:
            failures[entry.title] = str(error)
            continue
        for seed in study.seeds:
            config = copy.deepcopy(base)
            config.randomness.seed, config.data = seed, data_section
            signature = signature_of(config, data_signature, options.amp)
            runs.append(Run(entry, seed, config, work_dir / entry.key / f"seed_{seed}", signature))
    return runs, failures


def _forecasts(runs: list[Run], data: RunData, study: Study) -> list[float]:
    """Seconds for each run. A model that fails its trial step counts for nothing here, and reports that as a run."""
    tune_process()
    training = data.samples(data.indices("train"))
    seconds: dict[str, float] = {}
    for run in runs:
        if run.entry.key not in seconds:
            try:
                tiling = section(run.config, "tiling", Tiling)
                sizes = (prepared_size(sample.header.width, sample.header.height, tiling) for sample in training)
                tiles = study.epoch_count * sum(tiles_per_epoch(size, tiling.input_size) for size in sizes)
                seconds[run.entry.key] = tiles * training_seconds_per_tile(run.config, len(data.dataset.classes))
            except Exception:
                seconds[run.entry.key] = 0
    torch.cuda.empty_cache()
    return [seconds[run.entry.key] + _SECONDS_BESIDE_TRAINING for run in runs]


def _write_order(run: Run, data: RunData, amp: bool) -> None:
    """A folder that was made for other settings or data is set aside, neither resumed nor deleted."""
    if (run.folder / ORDER).exists() and json.loads(read_text(run.folder / ORDER))["signature"] != run.signature:
        run.folder.rename(run.folder.with_name(f"{run.folder.name}_before_{time.strftime('%Y%m%d_%H%M%S')}"))
    (run.folder / RESULT).unlink(missing_ok=True)
    write_text(run.folder / f"{run.entry.key}.py", run.config.pretty_text)
    timed = data.dataset.samples[0].source
    order = {"config": f"{run.entry.key}.py", "signature": run.signature, "amp": amp}
    write_json(run.folder / ORDER, order | {"timed_image": str(timed.path.resolve()), "timed_frame": timed.frame})


def _duration(seconds: float) -> str:
    return f"{seconds / 3600:.1f} h" if seconds >= 5400 else f"{max(1, round(seconds / 60))} min"
