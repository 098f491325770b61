"""Hooks that explain a model as it is validated or tested. None of them changes what is learnt."""

from abc import abstractmethod
from collections import defaultdict
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import Any

import numpy as np
from mmengine.dist import master_only
from mmengine.hooks import Hook
from mmengine.registry import HOOKS

from weld_mm.data.records import Sample
from weld_mm.data.tile_classes import tile_class
from weld_mm.errors import UserError
from weld_mm.explain.classifiers import ClassifierExplainer
from weld_mm.explain.detectors import DetectorExplainer
from weld_mm.explain.pictures import draw_call, draw_explanation
from weld_mm.explain.road_tables import road_of_tiles, write_road
from weld_mm.radiograph.drawing import sheet
from weld_mm.radiograph.reading import read_radiograph


class _ExplainingHook(Hook):
    """Works on `images` of the scored images, shared among the classes, every `interval` epochs and in tests."""

    # Before the EMA hook swaps the validated weights out again.
    priority = "ABOVE_NORMAL"

    def __init__(self, images: int = 8, interval: int = 1, layer: str | None = None) -> None:
        self.images, self.interval, self.layer = images, interval, layer

    @master_only
    def after_val_epoch(self, runner: Any, metrics: dict[str, float] | None = None) -> None:
        if runner.epoch % self.interval == 0 or runner.epoch == runner.max_epochs:
            self.explain(runner, self._chosen(runner.val_dataloader.dataset.samples), runner.epoch)

    @master_only
    def after_test_epoch(self, runner: Any, metrics: dict[str, float] | None = None) -> None:
        self.explain(runner, self._chosen(runner.test_dataloader.dataset.samples), 0)

    def _chosen(self, samples: list[Sample]) -> list[Sample]:
        by_class = defaultdict(list)
        for sample in samples:
            by_class[tile_class(sample)].append(sample)
        return list(islice(filter(None, chain(*zip_longest(*by_class.values()))), self.images))

    @abstractmethod
    def explain(self, runner: Any, samples: list[Sample], step: int) -> None: ...


@HOOKS.register_module()
class GradCAMHook(_ExplainingHook):
    """Gives the visualizer a sheet named `grad_cam`. For LF-YOLO it shows each film's best call."""

    def explain(self, runner: Any, samples: list[Sample], step: int) -> None:
        radiographs = (read_radiograph(sample.source) for sample in samples)
        captions = [f"{'SIMULATED ' * sample.simulated}{sample.source.stem}" for sample in samples]
        panels: list[np.ndarray]
        if runner.record.task == "classification":
            explainer = ClassifierExplainer(runner.bare_model, runner.record, self.layer)
            panels = list(map(draw_explanation, map(explainer, radiographs), captions))
        else:
            detector = DetectorExplainer(runner.bare_model, runner.record, self.layer)
            best = (next(detector(radiograph, least_score=0), None) for radiograph in radiographs)
            panels = [draw_call(call, caption) for call, caption in zip(best, captions, strict=True) if call]
        if panels:
            runner.visualizer.add_image("grad_cam", np.ascontiguousarray(sheet(panels, 2000)[..., ::-1]), step)


@HOOKS.register_module()
class ROADHook(_ExplainingHook):
    """Logs ROAD by class as `road/CLASS`, beside a random map's, and writes the latest tables to the work folder."""

    def before_run(self, runner: Any) -> None:
        if runner.record.task != "classification":
            raise UserError("ROADHook is for classifiers.")

    def explain(self, runner: Any, samples: list[Sample], step: int) -> None:
        rows = road_of_tiles(ClassifierExplainer(runner.bare_model, runner.record, self.layer), samples)
        summary = write_road(rows, Path(runner.work_dir))
        scalars = {f"road/{row['class']}": row["mean"] for row in summary} | {"road/random": summary[-1]["random_mean"]}
        runner.visualizer.add_scalars(scalars, step)
        runner.logger.info(f"ROAD on {len(rows)} tiles: " + ", ".join(f"{k[5:]} {v:.3f}" for k, v in scalars.items()))
