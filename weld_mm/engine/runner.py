"""mmengine's Runner, with checkpoints that carry the model record and never run code."""

import logging
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any
from uuid import uuid4

import torch
from mmengine.config import Config
from mmengine.device import get_device
from mmengine.dist import master_only
from mmengine.logging import MMLogger
from mmengine.model import MMDistributedDataParallel, is_model_wrapper
from mmengine.runner import Runner
from torch import nn

from weld_mm.engine.config import config_name, plain
from weld_mm.explain import hooks, wilcoxon_hook  # noqa: F401
from weld_mm.files import write_text
from weld_mm.model_record import ModelRecord
from weld_mm.networks.acceleration import accelerate
from weld_mm.networks.checkpoints import Checkpoint, write_checkpoint
from weld_mm.networks.descriptions import build_model

_SHARED_OPTIONS = ("default_hooks", "launcher", "env_cfg", "log_processor", "log_level", "default_scope", "randomness")


class RecordRunner(Runner):
    """`parts` are the Runner's own arguments for a training or a test run.

    Attributes:
        load_initial_weights: Called with the fresh model, unless a run is resumed.
        resumed: The checkpoint to continue.
        run_meta: Plain data for each checkpoint's `meta`.
        announcements: Lines to log as the run begins.
    """

    load_initial_weights: Callable[[nn.Module], None] | None = None
    resumed: Checkpoint | None = None

    def __init__(
        self, config: Config, record: ModelRecord, work_dir: Path, frozen: Sequence[str] = (), **parts: Any
    ) -> None:
        self.record, self._frozen = record, frozen
        self.run_meta: dict[str, Any] = {}
        self.announcements: list[str] = []
        self.uses_bfloat16 = False
        self._config_name = config_name(config)
        # Loggers and visualizers are singletons by name: a second run would write into the first's folder.
        name = f"{self._config_name}_{uuid4().hex[:8]}"
        shared = {key: config[key] for key in _SHARED_OPTIONS if key in config}
        visualizer = plain(config.visualizer) | {"name": name}
        super().__init__(
            work_dir=str(work_dir), cfg=config, experiment_name=name, visualizer=visualizer, **shared, **parts
        )

    @property
    def bare_model(self) -> nn.Module:
        return self.model.module if is_model_wrapper(self.model) else self.model

    def build_model(self, model: nn.Module | dict[str, Any]) -> nn.Module:
        return model if isinstance(model, nn.Module) else build_model(model, self.cfg.filename)

    def wrap_model(self, model_wrapper_cfg: dict[str, Any] | None, model: nn.Module) -> nn.Module:
        for name in self._frozen:
            model.get_submodule(name).requires_grad_(False)
        # Before any wrapper, which takes note of the weights' order in memory.
        self.uses_bfloat16 = accelerate(model.to(get_device()), self.cfg.cpu_bfloat16)
        if self.distributed and get_device() == "cpu":
            # mmengine would pass device_ids, which torch refuses for the CPU.
            unused = self.cfg.get("find_unused_parameters", False)
            return MMDistributedDataParallel(module=model, broadcast_buffers=False, find_unused_parameters=unused)
        return super().wrap_model(model_wrapper_cfg, model)

    def build_logger(self, log_level: int | str = "INFO", **options: Any) -> MMLogger:
        """The pages of environment, config and hooks go to the log file only."""
        # The default handler writes in the locale's encoding. This one never rotates, having no size limit.
        handler = {"type": "RotatingFileHandler", "encoding": "utf-8", "errors": "backslashreplace"}
        logger = super().build_logger(log_level, file_handler_cfg=handler, **options)
        self._console, self._console_level = logger.handlers[0], logger.handlers[0].level
        self._console.setLevel(max(logging.ERROR, self._console_level))
        return logger

    @master_only
    def dump_config(self) -> None:
        """Never under the config's own name, which in its own folder would replace it."""
        write_text(Path(self.work_dir) / f"{self._config_name}.resolved.py", self.cfg.pretty_text)

    def load_or_resume(self) -> None:
        self._console.setLevel(self._console_level)
        for line in self.announcements:
            self.logger.info(line)
        if self.resumed:
            self._continue_from(self.resumed)
        elif self.load_initial_weights:
            self.load_initial_weights(self.bare_model)

    def _continue_from(self, checkpoint: Checkpoint) -> None:
        content, loop = checkpoint.content, self.train_loop
        checkpoint.require_fit(self.bare_model.state_dict(), self.cfg.filename)
        self._resume = True
        self.call_hook("after_load_checkpoint", checkpoint=content)
        self.bare_model.load_state_dict(content["state_dict"])
        loop._epoch = content["meta"]["epoch"]
        loop._iter = loop._epoch * len(loop.dataloader)

        # The schedule is run forward rather than loaded, so that it may have been given a new length.
        self.optim_wrapper.optimizer._global_step = self.optim_wrapper._global_step = 0
        for scheduler in self.param_schedulers or []:
            for _ in range(loop.epoch if scheduler.by_epoch else loop.iter):
                scheduler.step()
        optimiser = self.optim_wrapper.state_dict()
        self.optim_wrapper.load_state_dict(content["optimizer"] | {"param_groups": optimiser["param_groups"]})
        for name, parameter in self.bare_model.named_parameters():
            if name in content["gradients"]:
                parameter.grad = torch.empty_like(parameter).copy_(content["gradients"][name])
        torch.set_rng_state(content["random_state"])
        self.logger.info(f"Resuming {checkpoint.path} after epoch {loop.epoch} of {loop.max_epochs}.")

    @master_only
    def write_checkpoint(self, path: Path, epochs_done: int, resumable: bool) -> None:
        model = self.bare_model
        meta = {"epoch": epochs_done, "iter": self.iter, "seed": self.seed, "time": time.strftime("%Y-%m-%d %H:%M:%S")}
        content: dict[str, Any] = {"meta": meta | self.run_meta, "state_dict": dict(model.state_dict())}
        self.call_hook("before_save_checkpoint", checkpoint=content)
        if resumable:
            content["optimizer"] = self.optim_wrapper.state_dict()
            # An epoch may end in the middle of an accumulation.
            content["gradients"] = {name: p.grad for name, p in model.named_parameters() if p.grad is not None}
            content["random_state"] = torch.get_rng_state()
        else:
            content.pop("ema_state_dict", None)
        write_checkpoint(path, self.record, content)
