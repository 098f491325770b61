"""Scores a detector on whole films."""

from pathlib import Path
from typing import Any

from mmengine.dist import is_main_process

from weld_mm.data.splitting import relative_name
from weld_mm.engine.config import plain
from weld_mm.engine.test_run import TestRun
from weld_mm.files import make_results_folder, read_text, write_text
from weld_mm.model_record import ModelRecord
from weld_mm.scoring.pictures import PICTURE_SUFFIX, write_pictures
from weld_mm.scoring.plots import plot_test_curves
from weld_mm.scoring.predictions import LABELS, PREDICTIONS, write_labels, write_predictions
from weld_mm.scoring.scores import Scores

_WORST_PICTURES = 20


def score_films(run: TestRun) -> dict[str, Any] | None:
    record, work_dir, options = run.record, run.work_dir, run.options
    data, split, indices = run.images()
    loader = plain(run.config.test_dataloader)
    loader["dataset"] |= {"samples": data.samples(indices), "classes": record.classes}
    runner = run.runner(loader, run.config.test_evaluator)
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
        "notes": data.notes + run.caveats(data, indices) + _caveats(record, scores),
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


def _caveats(record: ModelRecord, scores: Scores) -> list[str]:
    caveats = [scores.pairing.note] if scores.pairing.note else []
    if record.threshold is None:
        caveats.append(f"The checkpoint has no threshold; the pictures show calls from {record.threshold_score}.")
    return caveats


def _draw(scores: Scores, record: ModelRecord, leaks: bool, work_dir: Path, show_dir: Path | None) -> None:
    threshold = record.threshold.score if record.threshold else None
    title = f"{record.name} on {len(scores.samples)} images" + ", LEAKING" * leaks
    plot_test_curves(scores, threshold, title, work_dir / "curves_test.png")
    pictures = show_dir or work_dir / "pictures"
    for stale in (work_dir / "pictures").glob(f"*{PICTURE_SUFFIX}"):
        stale.unlink()
    make_results_folder(pictures)
    write_pictures(scores, record.threshold_score, pictures, None if show_dir else _WORST_PICTURES)
