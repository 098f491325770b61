"""Scores a checkpoint on whole films, on tiles, or on one of MMDetection's own data sets."""

import copy
from pathlib import Path
from typing import Any

import msgspec
from mmengine.config import Config
from mmengine.dist import is_main_process

from weld_mm.engine import hooks, loops  # noqa: F401
from weld_mm.engine.config import apply_overrides, input_kind, plain, require_runnable, section
from weld_mm.engine.datasets import data_options
from weld_mm.engine.film_testing import score_films
from weld_mm.engine.hardware import tune_process
from weld_mm.engine.models import checkpoint_for
from weld_mm.engine.processes import join_processes
from weld_mm.engine.stock_data import StockData
from weld_mm.engine.test_run import TestOptions, TestRun
from weld_mm.engine.tile_testing import score_tiles
from weld_mm.files import make_results_folder, read_text, write_json, write_text
from weld_mm.model_record import ModelRecord, Preprocessing, Tiling
from weld_mm.zoo import STARTER, STARTER_DIR

RESULT_VERSION = 1


def evaluate(config: Config, checkpoint_path: Path, options: TestOptions | None = None) -> dict[str, Any] | None:
    """Writes predictions, scores, curves and pictures, and returns the scores (None but in the main process)."""
    config, options = copy.deepcopy(config), options or TestOptions()
    require_runnable(config)
    checkpoint = checkpoint_for(config, checkpoint_path)
    record = _adopt_record(config, checkpoint.record, options)
    model = checkpoint.build(record.model)
    tune_process()
    join_processes(config)
    work_dir = (
        options.work_dir
        or (Path("work_dirs", STARTER) if checkpoint.path.parent == STARTER_DIR else checkpoint.path.parent) / "test"
    )
    make_results_folder(work_dir)
    score = {"film": score_films, "tile": score_tiles, "stock": _score_stock_data}[input_kind(config)]
    result = score(TestRun(config, record, model, work_dir, options))
    if result is None:
        return None
    heading = {"version": RESULT_VERSION, "model": record.name, "checkpoint": str(checkpoint.path)}
    result = heading | result | {"results_folder": str(work_dir)}
    write_json(work_dir / "scores.json", result)
    return result


def _score_stock_data(run: TestRun) -> dict[str, Any] | None:
    config, work_dir, options = run.config, run.work_dir, run.options
    data = StockData(config, data_options(plain(config.data), options.data))
    split = options.split or ("test" if data.has("test") else "val")
    loader, evaluator = data.loader_and_evaluator(split)
    evaluator["outfile_prefix"] = str(work_dir / "detections")
    metrics = run.runner(loader, evaluator).test()
    if not is_main_process():
        return None
    results = work_dir / "detections.bbox.json"
    if options.out:
        write_text(options.out, read_text(results))
    notes = [f"The detections, as the COCO server takes them, are in {options.out or results}."]
    return {"data": [str(data.root)], "split": split, "metrics": metrics, "notes": notes, "warnings": data.warnings}


def _adopt_record(config: Config, record: ModelRecord, options: TestOptions) -> ModelRecord:
    """The record wins over the config file, and --cfg-options over both."""
    config.model = record.model
    config.preprocessing, config.tiling = msgspec.to_builtins((record.preprocessing, record.tiling))
    # Class edits and the like belong to the data that they were made for.
    given_dirs = [str(Path(name).resolve()) for name in options.data.get("dirs") or config.data.get("dirs") or []]
    if not given_dirs or given_dirs == record.data.get("dirs"):
        config.data = record.data
    apply_overrides(config, options.overrides)
    return msgspec.structs.replace(
        record,
        model=plain(config.model),
        preprocessing=section(config, "preprocessing", Preprocessing),
        tiling=section(config, "tiling", Tiling),
    )
