"""What every kind of test shares: its options, its images and its Runner."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from mmengine.config import Config
from torch import nn

from weld_mm.engine.config import plain
from weld_mm.engine.datasets import RunData, data_options, images_to_test
from weld_mm.engine.processes import main_process_first
from weld_mm.engine.runner import RecordRunner
from weld_mm.model_record import ModelRecord

_HOOKS_OF_TESTS = ("GradCAMHook", "ROADHook", "WilcoxonHook")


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
    # Data that a study has already read and split.
    split_data: RunData | None = None


@dataclass(frozen=True)
class TestRun:
    __test__ = False

    config: Config
    record: ModelRecord
    model: nn.Module
    work_dir: Path
    options: TestOptions

    def images(self) -> tuple[RunData, str, list[int]]:
        """The data, the name of the split to score, and its indices."""
        chosen = data_options(plain(self.config.data), self.options.data)
        with main_process_first():
            data = self.options.split_data or RunData.read(chosen, self.work_dir, self.record.task == "classification")
        return data, *images_to_test(data, self.record, self.options.split)

    def runner(self, loader: dict[str, Any], evaluator: dict[str, Any]) -> RecordRunner:
        # The other hooks belong to training: the EMA hook, for one, would swap in weights of its own.
        hooks = [hook for hook in self.config.get("custom_hooks") or [] if hook["type"] in _HOOKS_OF_TESTS]
        parts = {"test_dataloader": loader, "test_cfg": self.config.test_cfg, "test_evaluator": evaluator}
        return RecordRunner(self.config, self.record, self.work_dir, model=self.model, custom_hooks=hooks, **parts)

    def caveats(self, data: RunData, indices: list[int]) -> list[str]:
        record, caveats = self.record, []
        validated = set(record.validated_on.digests if record.validated_on else ())
        if count := sum(data.kinship.prints[index].digest in validated for index in indices):
            caveats.append(
                f"{count} of the {len(indices)} images are the validation split, which also chose the best checkpoint"
                + (" and every checkpoint's threshold." if record.task == "detection" else ".")
            )
        if record.trained_on.simulated_images == record.trained_on.images:
            caveats.append("The model was trained on SIMULATED images only.")
        return caveats
