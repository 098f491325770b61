"""Runs a study: every run once, and then its report."""

import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import torch
from filelock import FileLock, Timeout

from weld_mm.engine.config import config_name, load_config, plain
from weld_mm.engine.hardware import tune_process
from weld_mm.errors import UserError
from weld_mm.files import make_results_folder
from weld_mm.model_record import parse
from weld_mm.study.classifiers.design import ClassifierDesign
from weld_mm.study.detectors.design import DetectorDesign
from weld_mm.study.plan import Entry, Study, StudyOptions, chosen_entries
from weld_mm.study.processes import LOG, Worker
from weld_mm.study.runs import Design, Run, carry_out

Say = Callable[[str], None]
_SECONDS_TO_START = 10  # a process, for each model


def run_study(name_or_path: str | Path, options: StudyOptions, say: Say) -> dict[str, str]:
    """Returns why each failed run failed."""
    config = load_config(name_or_path, needs="study")
    stated = plain(config.study) | dict(options.settings)
    stated["models"] = [*stated.get("models", []), *({"config": name, "leader": True} for name in options.added)]
    if options.transfer:
        stated["transfer"] = stated.get("transfer", {}) | {"dirs": list(options.transfer)}
    study = parse(stated, Study, f"The study in {config.filename}")
    wanted = chosen_entries(study, [*options.only, *(Entry(name).key for name in options.added if options.only)])
    work_dir = (options.work_dir or Path("work_dirs") / config_name(config)).resolve()
    make_results_folder(work_dir)
    try:
        lock = FileLock(work_dir / ".lock").acquire(blocking=False)
    except Timeout:
        raise UserError(f"Another study is running in {work_dir}.") from None
    with lock:
        kind = DetectorDesign if study.task == "detection" else ClassifierDesign
        design: Design = kind(study, config, options, work_dir)
        for note in design.notes:
            say(note)
        runs, failures = [], {}
        # Models that an earlier call ran stay in the report.
        for entry in (entry for entry in study.models if entry in wanted or (work_dir / entry.key).is_dir()):
            try:
                runs += design.runs_of(entry)
            except UserError as error:
                failures[entry.title] = str(error)
        pending = [run for run in runs if run.entry in wanted and not run.is_finished]
        forecasts = _forecasts(design, pending)
        done = sum(run.entry in wanted for run in runs) - len(pending)
        say(f"{len(pending)} runs to do and {done} finished. Expect about {_duration(sum(forecasts))}.")
        if options.dry_run:
            for run, seconds in zip(pending, forecasts, strict=True):
                say(f"  {run}: {_duration(seconds)}")
            return failures
        failures |= _work_through(pending, forecasts, say)
        report = design.report(runs, failures)
        report.write(work_dir, failures)
        say(report.markdown())
        say(f"The report is {work_dir / 'report.html'}, and its tables are beside it.")
    return failures


def _forecasts(design: Design, runs: list[Run]) -> list[float]:
    def forecast(run: Run) -> float:
        try:
            return design.forecast(run)
        except Exception:  # the run itself will report why it cannot train
            return 0

    tune_process()
    seconds = [
        forecast(run) + _SECONDS_TO_START * (number == 0 or run.entry != runs[number - 1].entry)
        for number, run in enumerate(runs)
    ]
    torch.cuda.empty_cache()
    return seconds


def _work_through(runs: list[Run], forecasts: list[float], say: Say) -> dict[str, str]:
    worker, failures = Worker(), {}
    taken = foreseen = 0.0
    try:
        for number, run in enumerate(runs):
            if run.after and not run.after.is_finished:
                continue
            left = sum(forecasts[number:]) * (taken / foreseen if foreseen else 1)
            say(f"Run {number + 1} of {len(runs)}: {run}. About {_duration(left)} left. Its log: {run.folder / LOG}")
            if run.entry != runs[number - 1].entry:
                worker.stop()
            started = time.monotonic()
            if reason := worker.run(partial(carry_out, run.work, run.write_order(), run.signature), run.folder):
                failures[str(run)] = reason
                say(f"  FAILED: {reason}")
            else:
                taken, foreseen = taken + time.monotonic() - started, foreseen + forecasts[number]
    finally:
        worker.stop()
    return failures


def _duration(seconds: float) -> str:
    return f"{seconds / 3600:.1f} h" if seconds >= 5400 else f"{max(1, round(seconds / 60))} min"
