"""Scores a classifier on tiles."""

from dataclasses import replace
from typing import Any

import msgspec
from mmengine.dist import is_main_process

from weld_mm.engine.datasets import RunData
from weld_mm.engine.feeds import tile_loader
from weld_mm.engine.test_run import TestRun
from weld_mm.files import make_results_folder, read_text, write_text
from weld_mm.scoring.tile_pictures import draw_mistakes, plot_confusion
from weld_mm.scoring.tile_scores import TILE_PREDICTIONS, TileScores


def score_tiles(run: TestRun) -> dict[str, Any] | None:
    record, work_dir, options = run.record, run.work_dir, run.options
    data, split, indices = run.images()
    samples = data.samples(indices)
    runner = run.runner(tile_loader(run.config, "test", samples, record.classes), run.config.test_evaluator)
    runner.test()
    if not is_main_process():
        return None
    scores = with_families(runner.test_evaluator.metrics[0].scores, data, indices)
    unknown = scores.names[len(record.classes) :]
    result = {
        "data": [str(root) for root in data.dataset.roots],
        "split": split,
        **scores.figures(),
        "leaking_images": data.warn_of_leak(indices, record.seen_digests),
        "tiles_of_unknown_film": data.of_unknown_film(indices),
        "notes": data.notes
        + run.caveats(data, indices)
        + [f"The model does not know {', '.join(unknown)}, and scores 0 there."] * bool(unknown),
        "warnings": data.warnings,
    }
    scores.write(work_dir)
    if options.out:
        write_text(options.out, read_text(work_dir / TILE_PREDICTIONS))
    pictures = options.show_dir or work_dir
    make_results_folder(pictures)
    leak = ", LEAKING" if result["leaking_images"] else ", possibly leaking" * bool(result["tiles_of_unknown_film"])
    plot_confusion(scores, f"{record.name} on {len(samples)} tiles{leak}", pictures / "confusion.png")
    draw_mistakes(scores, samples, pictures / "mistakes.png")
    return result


def with_families(scores: TileScores, data: RunData, indices: list[int]) -> TileScores:
    """Gives related tiles one film: that of the first among them."""
    first: dict[int, str] = {}
    films = (
        first.setdefault(data.kinship.families.leader(i), t.film) for i, t in zip(indices, scores.tiles, strict=True)
    )
    tiles = [msgspec.structs.replace(tile, film=film) for tile, film in zip(scores.tiles, films, strict=True)]
    return replace(scores, tiles=tiles)
