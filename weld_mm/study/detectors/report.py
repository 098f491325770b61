"""A detector study's table and plot, made from its runs' saved predictions."""

from collections.abc import Mapping, Sequence
from statistics import mean, stdev
from typing import Any

from matplotlib.figure import Figure

from weld_mm.scoring.bootstrap import map50_interval
from weld_mm.scoring.plots import literal
from weld_mm.scoring.predictions import read_scores
from weld_mm.scoring.scores import Scores
from weld_mm.study.plan import Entry, Study
from weld_mm.study.report import Plot, Report
from weld_mm.study.runs import TEST_FOLDER, Run, failure_notes, failure_remarks
from weld_mm.study.significance import significance_table
from weld_mm.study.tables import Table

_BEFORE_CLASSES = {
    "Model": "",
    "ImageNet": "",
    "Input (px)": "d",
    "Seeds": "d",
    "mAP50": ".1f",
    "95% from": ".1f",
    "95% to": ".1f",
    "SD over seeds": ".1f",
}
_AFTER_CLASSES = {
    "Found at 10 false calls (%)": ".1f",
    "FPS": ".1f",
    "Multiply-adds (G)": ".2f",
    "FLOPs (G)": ".2f",
    "Parameters (M)": ".2f",
    "Training (min)": ".1f",
    "Paper's mAP50": ".1f",
    "Paper's FPS": ".1f",
    "Remark": "",
}


def comparison_report(study: Study, epochs: int, runs: Sequence[Run], failures: Mapping[str, str]) -> Report:
    rows, facts, by_film = [], [], []
    for entry in study.models:
        own = [run for run in runs if run.entry == entry]
        finished = [run for run in own if run.is_finished]
        remarks = failure_remarks(entry, own, failures)
        row = {"Model": entry.title}
        if finished:
            scores = [read_scores(run.folder / TEST_FOLDER) for run in finished]
            row, fact = _row(entry, finished, scores)
            facts.append(fact)
            seeds = [each.score_by_film(each.films) for each in scores]
            by_film.append((entry, {"mAP50": {film: mean(seed[film] for seed in seeds) for film in seeds[0]}}))
            remarks += ["simulated data"] * fact["simulated"] + ["leaking split"] * bool(fact["leaking_images"])
        if finished or remarks:
            rows.append(row | {"Remark": "; ".join(remarks) or None})

    classes = {key: ".1f" for row in rows for key in row if key.startswith("AP50 ")}
    columns = _BEFORE_CLASSES | (classes if len(classes) > 1 else {}) | _AFTER_CLASSES
    notes = (_notes(study, epochs, facts) if facts else []) + failure_notes(failures)
    report = Report(study.title, any(fact["simulated"] for fact in facts), [n for n in notes if n.startswith("LEAK")])
    report.parts = {"results": Table(study.title, columns, rows, notes), "accuracy_speed": _plot(study, rows)}
    if tests := significance_table(by_film, "film", "A film's mAP50 is its mean over the seeds."):
        report.parts["wilcoxon"] = tests
    return report


def _row(entry: Entry, runs: Sequence[Run], scores: Sequence[Scores]) -> tuple[dict[str, Any], dict[str, Any]]:
    """The means over the seeds, and what the notes need to know."""
    figures, results = [each.figures() for each in scores], [run.result for run in runs]
    interval, first = map50_interval(scores), results[0]

    def percent(values: list[float | None]) -> float | None:
        return None if None in values else 100 * mean(value or 0 for value in values)

    with_weights = {"yes" if result["pretrained"] else "no" for result in results}
    row = {
        "Model": entry.title,
        "ImageNet": with_weights.pop() if len(with_weights) == 1 else "some seeds",
        "Input (px)": first["input_size"],
        "Seeds": len(runs),
        "mAP50": percent([each["mAP50"] for each in figures]),
        "95% from": interval and 100 * interval.low,
        "95% to": interval and 100 * interval.high,
        "SD over seeds": 100 * stdev(each["mAP50"] for each in figures) if interval and len(runs) > 1 else None,
        **{
            f"AP50 {name}": percent([each["classes"][name]["AP50"] for each in figures])
            for name in figures[0]["classes"]
        },
        "Found at 10 false calls (%)": percent([each["found_at_false_calls_per_film"]["10"] for each in figures]),
        "FPS": mean(result["fps"] for result in results),
        "Multiply-adds (G)": first["macs"] / 1e9,
        "FLOPs (G)": first["flops"] / 1e9,
        "Parameters (M)": first["params"] / 1e6,
        "Training (min)": mean(result["training_seconds"] for result in results) / 60,
        "Paper's mAP50": entry.paper and entry.paper.mAP50,
        "Paper's FPS": entry.paper and entry.paper.fps,
    }
    return row, first | figures[0] | {"method": interval and interval.method}


def _notes(study: Study, epochs: int, facts: list[dict[str, Any]]) -> list[str]:
    first = facts[0]
    kind = "SIMULATED images" if first["simulated"] else "images"
    protocol = "Equal budgets" if study.protocol == "default" else "The paper's protocol"
    notes = [
        f"{protocol}: {epochs} epochs. Each run's last checkpoint is scored, in per cent, on "
        f"{first['images']} whole {kind} with {first['defects']} defects (the {first['split']} split).",
        f"FPS is for one tile at a time, NMS included, on {' and '.join(dict.fromkeys(f['device'] for f in facts))}.",
        "Multiply-adds count convolutions and matrix products on one tile, and FLOPs are twice that.",
    ]
    if first["method"]:
        notes.insert(1, f"The 95% interval comes from {first['method']}.")
    if first["leaking_images"]:
        notes.insert(
            0, f"LEAK: {first['leaking_images']} scored images are related to training images, so scores are too high."
        )
    if any(entry.paper for entry in study.models):
        notes.append("The paper's figures are from its own private data and its GPU, and were not reproduced here.")
    return notes


def _plot(study: Study, rows: list[dict[str, Any]]) -> Plot:
    figure = Figure(figsize=(9, 5), layout="constrained")
    axes = figure.subplots()
    for number, row in enumerate(row for row in rows if row.get("mAP50") is not None):
        label = literal(row["Model"]) + " (ImageNet)" * (row["ImageNet"] == "yes")
        (point,) = axes.plot(row["FPS"], row["mAP50"], "os^"[number // 10 % 3], label=label)
        axes.vlines(row["FPS"], row["95% from"], row["95% to"], color=point.get_color(), alpha=0.5)
    axes.set(xlabel="FPS (tiles a second)", ylabel="mAP50 (%), with its 95% interval")
    axes.set_xlim(left=0)
    axes.set_ylim(bottom=0)
    return Plot(study.title, figure)
