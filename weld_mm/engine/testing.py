"""Scores a checkpoint on whole films."""

import copy
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import msgspec
from mmengine.config import Config
from mmengine.dist import is_main_process
from torch import nn

from weld_mm.data.splitting import relative_name
from weld_mm.engine import hooks, loops  # noqa: F401
from weld_mm.engine.config import apply_overrides, plain, require_runnable, section, uses_stock_data
from weld_mm.engine.datasets import RunData, data_options, images_to_test
from weld_mm.engine.hardware import tune_process
from weld_mm.engine.models import described_model
from weld_mm.engine.processes import join_processes, main_process_first
from weld_mm.engine.runner import RecordRunner
from weld_mm.engine.stock_data import StockData
from weld_mm.errors import UserError
from weld_mm.files import make_results_folder, read_text, write_json, write_text
from weld_mm.model_record import ModelRecord, Preprocessing, Tiling
from weld_mm.networks.checkpoints import Checkpoint
from weld_mm.networks.descriptions import build_model
from weld_mm.scoring.pictures import PICTURE_SUFFIX, write_pictures
from weld_mm.scoring.plots import plot_test_curves
from weld_mm.scoring.predictions import LABELS, PREDICTIONS, write_labels, write_predictions
from weld_mm.scoring.scores import Scores

RESULT_VERSION = 1
_WORST_PICTURES = 20
_PICTURE_THRESHOLD = 0.25  # for a checkpoint that has none of its own


@dataclass(frozen=True)
class TestOptions:
    """What the command line adds to a config. `overrides` are applied after the checkpoint's record."""

    __test__ = False

    data: Mapping[str, Any] = field(default_factory=dict)
    overrides: Mapping[str, Any] = field(default_factory=dict)
    split: str | None = None
    work_dir: Path | None = None
    out: Path | None = None
    show_dir: Path | None = None


def evaluate(config: Config, checkpoint_path: Path, options: TestOptions | None = None) -> dict[str, Any] | None:
    """Writes predictions, scores, curves and pictures, and returns the scores (None but in the main process)."""
    config, options = copy.deepcopy(config), options or TestOptions()
    require_runnable(config)
    checkpoint = Checkpoint.read(checkpoint_path)
    configured = described_model(config, len(checkpoint.record.classes))
    checkpoint.require_fit(build_model(configured, config.filename).state_dict(), config.filename)
    if uses_stock_data(config) != (checkpoint.record.preprocessing.levels == "stock"):
        raise UserError(f"{checkpoint.path} was trained on another kind of image than {config.filename} reads.")
    record = _adopt_record(config, checkpoint.record, options)
    model = checkpoint.build(record.model)
    tune_process()
    join_processes(config)
    work_dir = options.work_dir or checkpoint.path.parent / "test"
    make_results_folder(work_dir)
    result = (_test_stock_data if uses_stock_data(config) else _test_films)(config, record, model, work_dir, options)
    if result is None:
        return None
    heading = {"version": RESULT_VERSION, "model": record.name, "checkpoint": str(checkpoint.path)}
    result = heading | result | {"results_folder": str(work_dir)}
    write_json(work_dir / "scores.json", result)
    return result


def _test_stock_data(
    config: Config, record: ModelRecord, model: nn.Module, work_dir: Path, options: TestOptions
) -> dict[str, Any] | None:
    data = StockData(config, data_options(plain(config.data), options.data))
    split = options.split or ("test" if data.has("test") else "val")
    loader, evaluator = data.loader_and_evaluator(split)
    evaluator["outfile_prefix"] = str(work_dir / "detections")
    parts = {"test_dataloader": loader, "test_cfg": config.test_cfg, "test_evaluator": evaluator}
    metrics = RecordRunner(config, record, work_dir, model=model, **parts).test()
    if not is_main_process():
        return None
    results = work_dir / "detections.bbox.json"
    if options.out:
        write_text(options.out, read_text(results))
    notes = [f"The detections, as the COCO server takes them, are in {options.out or results}."]
    return {"data": [str(data.root)], "split": split, "metrics": metrics, "notes": notes, "warnings": data.warnings}


def _test_films(
    config: Config, record: ModelRecord, model: nn.Module, work_dir: Path, options: TestOptions
) -> dict[str, Any] | None:
    with main_process_first():
        data = RunData.read(data_options(plain(config.data), options.data), work_dir)
    split, indices = images_to_test(data, record, options.split)
    loader = plain(config.test_dataloader)
    loader["dataset"] |= {"samples": data.samples(indices), "classes": record.classes}
    parts = {"test_dataloader": loader, "test_cfg": config.test_cfg, "test_evaluator": config.test_evaluator}
    runner = RecordRunner(config, record, work_dir, model=model, **parts)
    metrics = runner.test()
    if not is_main_process():
        return None

    scores = runner.test_evaluator.metrics[0].scores
    result = {
        "data": [str(root) for root in data.dataset.roots],
        "split": split,
        **scores.figures(record.threshold.score if record.threshold else None),
        "fps": next(value for name, value in metrics.items() if name.endswith("fps")),
        "leaking_images": data.warn_of_leak(indices, record.seen_digests),
        "notes": data.notes + _caveats(data, indices, record, scores),
        "warnings": data.warnings,
    }
    names = [relative_name(sample, data.dataset.roots, with_frame=False) for sample in scores.samples]
    info = {"model": record.name, "split": split, "leaking_images": result["leaking_images"]}
    write_predictions(work_dir / PREDICTIONS, scores, names, info)
    if options.out:
        write_text(options.out, read_text(work_dir / PREDICTIONS))
    write_labels(work_dir / LABELS, scores, names, [data.kinship.families.leader(index) for index in indices])
    _draw(scores, record, bool(result["leaking_images"]), work_dir, options.show_dir)
    return result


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


def _caveats(data: RunData, indices: list[int], record: ModelRecord, scores: Scores) -> list[str]:
    caveats = [scores.pairing.note] if scores.pairing.note else []
    validated = set(record.validated_on.digests if record.validated_on else ())
    if count := sum(data.kinship.prints[index].digest in validated for index in indices):
        caveats.append(
            f"{count} of the {len(indices)} images are the validation split, "
            "which also chose the best checkpoint and every checkpoint's threshold."
        )
    if record.trained_on.simulated_images == record.trained_on.images:
        caveats.append("The model was trained on SIMULATED images only.")
    if record.threshold is None:
        caveats.append(f"The checkpoint has no threshold; the pictures show calls from {_PICTURE_THRESHOLD}.")
    return caveats


def _draw(scores: Scores, record: ModelRecord, leaks: bool, work_dir: Path, show_dir: Path | None) -> None:
    threshold = record.threshold.score if record.threshold else None
    title = f"{record.name} on {len(scores.samples)} images" + ", LEAKING" * leaks
    plot_test_curves(scores, threshold, title, work_dir / "curves_test.png")
    pictures = show_dir or work_dir / "pictures"
    for stale in (work_dir / "pictures").glob(f"*{PICTURE_SUFFIX}"):
        stale.unlink()
    make_results_folder(pictures)
    write_pictures(scores, threshold or _PICTURE_THRESHOLD, pictures, None if show_dir else _WORST_PICTURES)
