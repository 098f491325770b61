"""What happens at the end of an epoch: the threshold, the curves and the checkpoints."""

import math
import time
from collections import defaultdict
from pathlib import Path
from typing import Any

import msgspec
from mmengine.dist import master_only
from mmengine.hooks import Hook
from mmengine.registry import HOOKS

from weld_mm.engine.config import section
from weld_mm.engine.runner import RecordRunner
from weld_mm.errors import UserError
from weld_mm.files import write_json, write_text
from weld_mm.model_record import ThresholdGoal
from weld_mm.scoring.plots import plot_training_curves
from weld_mm.scoring.scores import Scores
from weld_mm.scoring.thresholds import choose_threshold
from weld_mm.scoring.tile_scores import TileScores

LAST, BEST = "last.pth", "best.pth"
_MOST_OVERFLOWS = 20
_PLOT_EVERY = 60  # seconds


@HOOKS.register_module()
class EpochRecordHook(Hook):
    """Writes `last.pth` after each epoch, `best.pth` at each best mAP50 or macro-F1, `history.json` and `curves.png`.

    A checkpoint has a threshold only if its own weights were validated, as the best and the final ones always are.
    """

    priority = "VERY_LOW"

    def __init__(self, interval: int = 1) -> None:
        """`interval` is the number of epochs from one `last.pth` to the next."""
        self.interval = interval
        self.history: list[dict[str, float]] = []
        self._losses: dict[str, list[float]] = defaultdict(list)
        self._plotted = time.monotonic()
        self._overflows = 0

    def after_load_checkpoint(self, runner: RecordRunner, checkpoint: dict[str, Any]) -> None:
        self.history = checkpoint["meta"]["history"]

    def before_save_checkpoint(self, runner: RecordRunner, checkpoint: dict[str, Any]) -> None:
        checkpoint["meta"]["history"] = self.history

    @master_only
    def before_train(self, runner: RecordRunner) -> None:
        work_dir = Path(runner.work_dir)
        if not runner.resumed and any((work_dir / name).exists() for name in (LAST, BEST)):
            aside = work_dir / f"before_{runner.timestamp}"
            aside.mkdir()
            for name in (LAST, BEST, "history.json", "curves.png"):
                if (work_dir / name).exists():
                    (work_dir / name).rename(aside / name)
            runner.logger.info(f"Moved an earlier run's checkpoints to {aside}.")

    def before_train_epoch(self, runner: RecordRunner) -> None:
        self._losses.clear()
        self._started, self._waited = time.perf_counter(), 0.0

    def after_train_iter(
        self, runner: RecordRunner, batch_idx: int, data_batch: Any = None, outputs: Any = None
    ) -> None:
        self._waited += runner.message_hub.get_scalar("train/data_time").current()
        if math.isfinite(outputs["loss"].item()):
            self._overflows = 0
            for name, value in outputs.items():
                self._losses[name].append(value.item())
            return
        self._overflows += 1
        # Under AMP the scaler skips such a step. Otherwise the weights are already spoilt.
        if self._overflows > (_MOST_OVERFLOWS if hasattr(runner.optim_wrapper, "loss_scaler") else 0):
            raise UserError(f"The loss is not finite in epoch {runner.epoch + 1}. Lower optim_wrapper.optimizer.lr.")

    def after_train_epoch(self, runner: RecordRunner) -> None:
        done, loop = runner.epoch + 1, runner.train_loop
        self.history.append(
            {"epoch": done, "lr": runner.optim_wrapper.get_lr()["lr"][0]}
            | {name: sum(values) / len(values) for name, values in self._losses.items()}
            | {"seconds": time.perf_counter() - self._started, "data_seconds": float(self._waited)}
        )
        runner.record = msgspec.structs.replace(runner.record, threshold=None)
        is_due = done >= loop.val_begin and (done % loop.val_interval == 0 or done == runner.max_epochs)
        if not (is_due and runner.val_loop):
            self._save(runner, done)

    @master_only
    def after_val_epoch(self, runner: RecordRunner, metrics: dict[str, float] | None = None) -> None:
        if isinstance(scores := getattr(runner.val_loop.evaluator.metrics[0], "scores", None), Scores):
            goal = section(runner.cfg, "threshold", ThresholdGoal)
            threshold = choose_threshold(scores.matches, goal, scores.pairing.names)
            runner.record = msgspec.structs.replace(runner.record, threshold=threshold)
        elif isinstance(scores, TileScores):
            runner.record = msgspec.structs.replace(runner.record, threshold=scores.threshold())
        self.history[-1] |= {name.rpartition("/")[2]: float(value) for name, value in (metrics or {}).items()}
        *earlier, latest = (
            next((v for k, v in row.items() if k.endswith(("mAP50", "mAP_50", "macro_f1"))), -1) for row in self.history
        )
        if latest >= max(earlier, default=-1):
            runner.write_checkpoint(Path(runner.work_dir) / BEST, runner.epoch, resumable=False)
        self._save(runner, runner.epoch)

    @master_only
    def _save(self, runner: RecordRunner, epochs_done: int) -> None:
        if epochs_done % self.interval and epochs_done < runner.max_epochs:
            return
        work_dir, simulated = Path(runner.work_dir), runner.record.trained_on.simulated_images > 0
        runner.write_checkpoint(work_dir / LAST, epochs_done, resumable=True)
        # Where OpenMMLab's tools look for the newest checkpoint.
        write_text(work_dir / "last_checkpoint", str(work_dir / LAST))
        write_json(work_dir / "history.json", {"version": 1, "simulated": simulated, "epochs": self.history})
        if epochs_done == runner.max_epochs or time.monotonic() - self._plotted > _PLOT_EVERY:
            plot_training_curves(self.history, runner.record.name, simulated, work_dir / "curves.png")
            self._plotted = time.monotonic()
