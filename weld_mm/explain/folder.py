"""Explains a set of images, one at a time, into a folder of pictures and tables."""

from collections import defaultdict
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from weld_mm.data.records import Dataset, Extent, Finding, Sample
from weld_mm.data.tables import write_table
from weld_mm.data.tile_classes import is_whole_film, tile_class
from weld_mm.errors import UserError
from weld_mm.explain.classifiers import ClassifierExplainer
from weld_mm.explain.detectors import DetectorExplainer
from weld_mm.explain.pictures import draw_call, draw_explanation, draw_features
from weld_mm.explain.road_tables import Row, road_row, write_road
from weld_mm.files import make_results_folder, unique_stem, write_json
from weld_mm.progress import with_progress
from weld_mm.radiograph.drawing import save_png, sheet
from weld_mm.radiograph.image import Radiograph
from weld_mm.radiograph.reading import read_radiograph

_ON_SHEET = 3  # of each class


@dataclass(frozen=True)
class ExplainOptions:
    road: bool = False
    features: bool = False
    seed: int = 0
    # For a detector.
    least_score: float | None = None
    most_calls: int | None = None


@dataclass
class FolderExplainer:
    explainer: ClassifierExplainer | DetectorExplainer
    options: ExplainOptions
    folder: Path
    rows: list[Row] = field(default_factory=list)
    road_rows: list[Row] = field(default_factory=list)
    # For each class, its most confident pictures.
    _shown: dict[str, list[tuple[float, np.ndarray]]] = field(default_factory=lambda: defaultdict(list))

    def explain(self, dataset: Dataset) -> dict[str, Any]:
        """A faulty image is listed under `errors`, and the others are finished."""
        if self.options.road and isinstance(self.explainer, DetectorExplainer):
            raise UserError("--road is for classifiers.")
        make_results_folder(self.folder)
        errors, taken = list(dataset.findings[Finding.UNREADABLE]), {"by_class"}
        labelled = set(dataset.samples)
        for sample in with_progress(dataset.samples + dataset.unlabelled, "Explaining"):
            try:
                radiograph, stem = read_radiograph(sample.source), unique_stem(sample.source.stem, taken)
                if isinstance(self.explainer, DetectorExplainer):
                    self._explain_film(self.explainer, radiograph, stem)
                else:
                    self._explain_tile(self.explainer, sample, sample in labelled, radiograph, stem)
            except UserError as error:
                errors.append(str(error))
        return self._finish(errors)

    def _explain_tile(
        self, explainer: ClassifierExplainer, sample: Sample, is_labelled: bool, radiograph: Radiograph, stem: str
    ) -> None:
        if is_whole_film(sample) and not (is_labelled and all(d.extent is Extent.IMAGE for d in sample.defects)):
            raise UserError(f"{sample.source} is a whole film. Cut tiles for a classifier with `weld-mm data tiles`.")
        explanation, label = explainer(radiograph), tile_class(sample) if is_labelled else None
        probability = explanation.probabilities[explanation.predicted]
        picture = draw_explanation(explanation, self._caption(stem, label))
        row = {"image": str(sample.source), "label": label, "predicted": explanation.predicted}
        row |= {f"p({name})": value for name, value in explanation.probabilities.items()}  # type: ignore[misc]
        self._keep(row, explanation.saliency.is_empty, picture, stem, explanation.predicted, probability)
        if self.options.features:
            self._save_features(explanation.features, stem)
        if self.options.road:
            self.road_rows.append(road_row(explainer, explanation, str(sample.source), label, self.options.seed))

    def _explain_film(self, explainer: DetectorExplainer, radiograph: Radiograph, stem: str) -> None:
        features = None
        calls = islice(explainer(radiograph, self.options.least_score), self.options.most_calls)
        for number, call in enumerate(calls, 1):
            row = {"image": str(radiograph.source), "call": number, "predicted": call.name, "score": call.score}
            row |= dict(zip(("x1", "y1", "x2", "y2"), call.box, strict=True))
            picture = draw_call(call, self._caption(f"{stem}, call {number}"))
            self._keep(row, call.saliency.is_empty, picture, f"{stem}.call{number}", call.name, call.score)
            features = call.features if features is None else features
        if features is None:
            self.rows.append({"image": str(radiograph.source), "predicted": "no call to explain"})
        if self.options.features:
            self._save_features(explainer.features_of(radiograph) if features is None else features, stem)

    def _caption(self, name: str, label: str | None = None) -> str:
        trained_on = self.explainer.record.trained_on
        return (
            "SIMULATED model. " * (trained_on.simulated_images == trained_on.images)
            + f"[{label}] " * bool(label)
            + name
        )

    def _keep(self, row: Row, is_empty: bool, picture: np.ndarray, stem: str, name: str, score: float) -> None:
        # The second suffix, so that no picture can replace the image that it shows.
        save_png(self.folder / f"{stem}.gradcam.png", picture)
        self.rows.append(row | {"empty_map": is_empty, "picture": f"{stem}.gradcam.png"})
        self._shown[name] = sorted([*self._shown[name], (score, picture)], key=lambda each: -each[0])[:_ON_SHEET]

    def _save_features(self, features: np.ndarray, stem: str) -> None:
        save_png(self.folder / f"{stem}.features.png", draw_features(features, self.explainer.layer))

    def _finish(self, errors: list[str]) -> dict[str, Any]:
        result = {"version": 1, "model": self.explainer.record.name, "layer": self.explainer.layer, "errors": errors}
        write_json(self.folder / "explanations.json", result | {"explanations": self.rows})
        columns = list(dict.fromkeys(key for row in self.rows for key in row))
        write_table(self.folder / "explanations.csv", columns, ([row.get(key) for key in columns] for row in self.rows))
        if lines := [np.hstack([picture for _, picture in own]) for _, own in sorted(self._shown.items())]:
            save_png(self.folder / "by_class.gradcam.png", sheet(lines, 0))
        road = write_road(self.road_rows, self.folder) if self.road_rows else None
        return result | {"explanations": self.rows, "road": road}
