"""The tables and plots of a study of classifiers, made from its runs' saved predictions."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import mean
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from weld_mm.data.folds import Folds
from weld_mm.data.tile_classes import class_counts
from weld_mm.data.transfer import Target
from weld_mm.engine.datasets import RunData
from weld_mm.scoring.plots import literal
from weld_mm.scoring.tile_pictures import draw_confusion
from weld_mm.scoring.tile_scores import TileScores
from weld_mm.study.classifiers import extra_tables
from weld_mm.study.classifiers.measures import MEASURE_COLUMNS, MEASURES, means_and_deviations
from weld_mm.study.plan import Entry, Study
from weld_mm.study.report import Plot, Report
from weld_mm.study.runs import TEST_FOLDER, Run, failure_notes, failure_remarks
from weld_mm.study.significance import significance_table
from weld_mm.study.tables import Table

_WEIGHTED = {"Weighted F1": "weighted_f1", "Weighted precision": "weighted_precision"}
_WEIGHTED |= {"Weighted recall": "weighted_recall"}


@dataclass(frozen=True)
class Setting:
    study: Study
    data: RunData
    folds: Folds
    targets: Mapping[str, Target]


@dataclass(frozen=True)
class _Model:
    entry: Entry
    runs: list[Run]
    scores: list[TileScores]
    figures: list[dict[str, Any]]

    @property
    def best(self) -> int:
        return int(np.argmax([each["macro_f1"] for each in self.figures]))


def classifier_report(setting: Setting, runs: Sequence[Run], failures: Mapping[str, str]) -> Report:
    study, folds = setting.study, setting.folds
    models = []
    for entry in study.models:
        if own := [run for run in runs if run.entry == entry and not run.after and run.is_finished]:
            scores = [TileScores.read(run.folder / TEST_FOLDER) for run in own]
            models.append(_Model(entry, own, scores, [each.figures() for each in scores]))
    simulated = any(sample.simulated for sample in setting.data.dataset.samples)
    warnings = ["The data is SIMULATED, and says nothing about real films."] * simulated + folds.warnings
    remark = ["simulated data"] * simulated + ([folds.leak_remark] if folds.leak_remark else [])
    followers = [run for run in runs if run.after and run.is_finished]

    parts: dict[str, Table | Plot | None] = {"results": _summary(setting, models, runs, failures, remark, warnings)}
    parts["data"] = _data_table(setting)
    if models:
        paired = [
            (
                m.entry,
                {
                    name: {r.label: f[key] for r, f in zip(m.runs, m.figures, strict=True)}
                    for name, key in MEASURES.items()
                },
            )
            for m in models
        ]
        several = max(len(model.runs) for model in models) > 1
        caveat = (
            "Every fold's model is scored on the one test set, so this shows how training varies, not how films do."
        )
        parts["best_folds"] = _best_folds(models, warnings) if several else None
        parts["box_plots"] = _box_plots(models) if several else None
        parts["wilcoxon"] = significance_table(paired, "fold", caveat) if several else None
        parts["confusion"] = _confusions(models)
        parts["cost"] = extra_tables.cost_table([model.runs for model in models])
        parts["searched_settings"] = extra_tables.settings_table([m.runs for m in models]) if study.search else None
    parts["road"] = extra_tables.road_table(followers, warnings)
    for name, target in setting.targets.items():
        parts[f"transfer_{name}"] = extra_tables.transfer_table(study, name, target, followers, warnings[:simulated])
    return Report(study.title, simulated, warnings, {stem: part for stem, part in parts.items() if part})


def _summary(
    setting: Setting,
    models: list[_Model],
    runs: Sequence[Run],
    failures: Mapping[str, str],
    remark: list[str],
    warnings: list[str],
) -> Table:
    rows = []
    for entry in setting.study.models:
        remarks = failure_remarks(entry, [run for run in runs if run.entry == entry], failures)
        row: dict[str, Any] = {"Model": entry.title}
        if model := next((model for model in models if model.entry == entry), None):
            remarks += remark
            row |= {"Folds": len(model.runs), **means_and_deviations(model.figures)}
            row |= {name: 100 * mean(each[key] for each in model.figures) for name, key in _WEIGHTED.items()}
            row["ImageNet"] = "yes" if model.runs[0].result.get("pretrained") else "no"
            row["Pooled F1"] = 100 * TileScores.pooled(model.scores).figures()["macro_f1"]
            row["Defects called sound"] = mean(each["defects_called_sound"] for each in model.figures)
            row["Paper's F1"] = entry.paper and entry.paper.macro_f1
        if model or remarks:
            rows.append(row | {"Remark": "; ".join(remarks) or None})
    if models:
        figures = _majority(setting, models[0].scores[0]).figures()
        rows.append({"Model": "Always the commonest class", "Pooled F1": 100 * figures["macro_f1"]})
        rows[-1] |= means_and_deviations([figures])
    columns = {"Model": "", "ImageNet": "", "Folds": "d", **MEASURE_COLUMNS, **dict.fromkeys(_WEIGHTED, ".2f")}
    columns |= {"Pooled F1": ".2f", "Defects called sound": ".1f", "Paper's F1": ".2f", "Remark": ""}
    notes = [
        *warnings,
        f"Each fold's model, chosen by its validation macro-F1, is scored in per cent on the same "
        f"{len(setting.folds.test)} test tiles. F1, precision and recall are macro averages; each is the mean over the "
        "folds, with its deviation. Pooled F1 is that of all folds' predictions together.",
    ]
    if any(entry.paper for entry in setting.study.models):
        notes.append("The paper's F1 is its own figure, on all of RIAWELC with a test set that leaks.")
    return Table(setting.study.title, columns, rows, notes + failure_notes(failures))


def _majority(setting: Setting, like: TileScores) -> TileScores:
    counts = class_counts(setting.data.samples(setting.folds.training_pool))
    commonest = np.array([name == max(counts, key=counts.__getitem__) for name in like.model_classes], float)
    return TileScores(like.tiles, like.model_classes, np.tile(commonest, (len(like.tiles), 1)))


def _data_table(setting: Setting) -> Table:
    rows = setting.folds.counts_by_class(setting.data.dataset, setting.data.kinship)
    return Table("The data", {key: "" if key == "Class" else "d" for key in rows[0]}, rows, setting.folds.notes)


def _best_folds(models: list[_Model], warnings: list[str]) -> Table:
    rows = [
        {"Model": model.entry.title, "Run": model.runs[model.best].label}
        | means_and_deviations([model.figures[model.best]])
        for model in models
    ]
    note = "Chosen by the test set's own macro-F1, as in the paper, so these figures are too high. Quote the means."
    return Table("Each model's best fold", {"Model": "", "Run": "", **MEASURE_COLUMNS}, rows, [*warnings, note])


def _box_plots(models: list[_Model]) -> Plot:
    figure = Figure(figsize=(13, 1.6 + 0.45 * len(models)), layout="constrained")
    for axes, (name, key) in zip(figure.subplots(1, len(MEASURES), sharey=True), MEASURES.items(), strict=True):
        axes.boxplot([[100 * each[key] for each in model.figures] for model in models], orientation="horizontal")
        axes.set_xlabel(f"{name} (%)")
    axes.set_yticks(range(1, len(models) + 1), [literal(model.entry.title) for model in models])
    axes.invert_yaxis()
    return Plot("Test scores over the folds", figure)


def _confusions(models: list[_Model]) -> Plot:
    columns = min(3, len(models))
    rows = -(-len(models) // columns)
    figure = Figure(figsize=(4.4 * columns, 4.2 * rows), layout="constrained")
    for place, model in enumerate(models, 1):
        axes = figure.add_subplot(rows, columns, place, title=literal(model.entry.title))
        draw_confusion(axes, TileScores.pooled(model.scores))
    return Plot("Confusion on the test set, all folds together", figure)
