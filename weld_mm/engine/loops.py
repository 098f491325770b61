"""Validation and test loops over whole films."""

import time
from typing import Any

from mmengine.dist import broadcast
from mmengine.registry import LOOPS
from mmengine.runner import TestLoop, ValLoop

from weld_mm.detection.predictor import FilmDetector


def _run_films(loop: ValLoop | TestLoop, mode: str, index: int, batch: dict[str, Any]) -> None:
    runner = loop.runner
    if index == 0:
        # Not earlier: the EMA hook swaps its weights in as the epoch begins.
        for buffer in runner.bare_model.buffers():
            broadcast(buffer)  # each process has BN statistics of its own, and the main one's are those saved
        loop.detector = FilmDetector.of(runner.bare_model, runner.record, runner.cfg.cpu_bfloat16)
    runner.call_hook(f"before_{mode}_iter", batch_idx=index, data_batch=batch)
    outputs = []
    for sample, radiograph in zip(batch["sample"], batch["radiograph"], strict=True):
        start = time.perf_counter()
        calls = loop.detector(radiograph)
        outputs.append({"sample": sample, "calls": calls, "seconds": time.perf_counter() - start})
    loop.evaluator.process(data_samples=outputs, data_batch=batch)
    runner.call_hook(f"after_{mode}_iter", batch_idx=index, data_batch=batch, outputs=outputs)


@LOOPS.register_module()
class FilmValLoop(ValLoop):
    def run_iter(self, idx: int, data_batch: dict[str, Any]) -> None:
        _run_films(self, "val", idx, data_batch)


@LOOPS.register_module()
class FilmTestLoop(TestLoop):
    def run_iter(self, idx: int, data_batch: dict[str, Any]) -> None:
        _run_films(self, "test", idx, data_batch)
