"""Learning rate, weight decay, gradient accumulation and EMA, each fitted to the length of the run."""

import math
from typing import Any

import torch
from mmengine.config import Config
from mmengine.model import BaseAveragedModel
from mmengine.optim import DefaultOptimWrapperConstructor, OptimWrapper, _ParamScheduler
from mmengine.registry import MODELS, OPTIM_WRAPPER_CONSTRUCTORS, PARAM_SCHEDULERS
from torch import Tensor, nn

_LONGEST_WARMUP = 0.1  # of the run
_LEAST_UPDATES = 2000


@PARAM_SCHEDULERS.register_module()
class WarmupCosineLR(_ParamScheduler):
    """A linear warm-up of `warmup_steps` or a tenth of the run if that is less, under a cosine to `final_ratio`.

    Give it `by_epoch=False`. It ends with the run, so there is no second length to keep in step.
    """

    def __init__(
        self, optimizer: OptimWrapper, end: int, by_epoch: bool, warmup_steps: int, final_ratio: float
    ) -> None:
        self.warmup_steps, self.final_ratio = min(warmup_steps, round(_LONGEST_WARMUP * end)), final_ratio
        super().__init__(optimizer, "lr", end=end, by_epoch=by_epoch)

    def _get_value(self) -> list[float]:
        warmup = min(1, (self.last_step + 1) / (self.warmup_steps + 1))
        cosine = (1 + math.cos(math.pi * self.last_step / self.end)) / 2
        return [rate * warmup * (self.final_ratio + (1 - self.final_ratio) * cosine) for rate in self.base_values]


@OPTIM_WRAPPER_CONSTRUCTORS.register_module()
class DecayKernelsOnly(DefaultOptimWrapperConstructor):
    """No weight decay on BN or biases. Two groups in all, where mmengine would make one for each tensor."""

    def __init__(self, optim_wrapper_cfg: dict[str, Any], paramwise_cfg: dict[str, Any] | None = None) -> None:
        if paramwise_cfg:
            raise ValueError("With paramwise_cfg, set optim_wrapper.constructor='DefaultOptimWrapperConstructor'.")
        # The parent calls `add_params` only where this is not empty.
        super().__init__(optim_wrapper_cfg, {"bypass_duplicate": True})

    def add_params(self, params: list[dict[str, Any]], module: nn.Module) -> None:
        trained = [parameter for parameter in module.parameters() if parameter.requires_grad]
        params.append({"params": [parameter for parameter in trained if parameter.ndim > 1]})
        params.append({"params": [parameter for parameter in trained if parameter.ndim <= 1], "weight_decay": 0.0})


@MODELS.register_module()
class RampedEMA(BaseAveragedModel):
    """An average of weights and buffers whose decay rises to `decay` over about `ramp_steps`.

    The share `keep` of the average is the weights with which the run began, but for class outputs, which may be new.
    """

    first: Tensor

    def __init__(self, model: nn.Module, decay: float, ramp_steps: int, keep: float = 0) -> None:
        super().__init__(model, update_buffers=True)
        self.decay, self.ramp_steps, self.keep = decay, ramp_steps, keep
        if keep:
            self.register_buffer("first", torch.cat([each.detach().flatten() for each in _averaged_tensors(model)]))

    def avg_func(self, averaged: list[Tensor], current: list[Tensor], steps: int) -> None:
        torch._foreach_lerp_(averaged, current, 1 - self.decay * (1 - math.exp(-steps / self.ramp_steps)))

    @torch.no_grad()
    def update_parameters(self, model: nn.Module) -> None:
        """All tensors in one call; the parent's loop takes a tenth of a small model's step."""
        averaged, current = _averaged_tensors(self.module), _averaged_tensors(model)
        if self.keep:
            if not self.steps:  # not earlier, since the starting weights are loaded after this is built
                self.first.copy_(torch.cat([each.flatten() for each in current]))
            first = self.first.split([each.numel() for each in current])
            new = {id(each) for name, each in model.named_parameters() if ".classes." in name}
            pairs = zip(current, first, strict=True)
            current = [now if id(now) in new else now.lerp(then.view(now.shape), self.keep) for now, then in pairs]
        self.avg_func(averaged, current, int(self.steps))
        self.steps += 1


def _averaged_tensors(model: nn.Module) -> list[Tensor]:
    return [tensor for tensor in (*model.parameters(), *model.buffers()) if tensor.is_floating_point()]


def rescale_schedule(config: Config, epochs: int) -> None:
    """Stretches everything that is counted in epochs, including stock schedulers in a user's config."""
    factor = epochs / config.train_cfg.max_epochs
    config.train_cfg.max_epochs = epochs
    config.train_cfg.val_interval = max(1, round(config.train_cfg.get("val_interval", 1) * factor))
    schedulers = config.get("param_scheduler") or []
    for scheduler in schedulers if isinstance(schedulers, list) else [schedulers]:
        for key in ("begin", "end", "T_max", "step_size"):
            if key in scheduler:
                least = 0 if key == "begin" else scheduler.get("begin", 0) + 1 if key == "end" else 1
                scheduler[key] = max(least, round(scheduler[key] * factor))
        if "milestones" in scheduler:
            scheduler["milestones"] = [max(1, round(milestone * factor)) for milestone in scheduler["milestones"]]


def accumulation_steps(wanted_batch: int, batch: int, steps_in_run: int) -> int:
    """Batches to an update: enough for `wanted_batch` images, unless that leaves a short run too few updates."""
    return max(1, min(round(wanted_batch / batch), steps_in_run // _LEAST_UPDATES))
