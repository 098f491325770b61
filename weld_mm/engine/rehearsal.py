"""Simulated films that are mixed into a detector's training on real ones."""

from pathlib import Path
from typing import Annotated

from mmengine.config import Config
from msgspec import Meta, Struct

from weld_mm.data.loading import load_dataset
from weld_mm.data.options import DataOptions
from weld_mm.data.records import Sample
from weld_mm.engine.datasets import simulated_folder
from weld_mm.engine.processes import main_process_first
from weld_mm.errors import UserError


class Rehearsal(Struct, frozen=True, forbid_unknown_fields=True):
    """A config's `rehearsal` section."""

    share: Annotated[float, Meta(ge=0, lt=1)] = 0
    films: Annotated[int, Meta(ge=5)] = 300

    def samples(self, config: Config, work_dir: Path) -> list[Sample]:
        if not self.share:
            return []
        if config.train_dataloader.dataset.pipeline[-1].type != "PackDefectPixels":
            raise UserError(
                "Only a head that calls pixels can learn from defects without a class: set rehearsal.share=0."
            )
        with main_process_first():
            folder = simulated_folder(work_dir, self.films, "realistic")
        return load_dataset(DataOptions(dirs=[str(folder)])).samples
