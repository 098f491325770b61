"""An optimiser that takes a small conv net about twice as far in a short run as AdamW does."""

from collections.abc import Iterable
from typing import Any

import torch
from mmengine.registry import OPTIMIZERS
from torch import Tensor

_FEWEST_ROWS = 12  # a narrower kernel is an output layer, whose rows mean different things
_NEWTON_SCHULZ = 3.4445, -4.7750, 2.0315


@OPTIMIZERS.register_module()
class KernelMuon(torch.optim.AdamW):
    """Muon (Jordan et al. 2024) on conv kernels, and AdamW on the rest. torch's own Muon takes only matrices.

    A kernel's update is its momentum, made orthogonal and scaled to the size that AdamW's would have.
    """

    def __init__(self, params: Iterable[Any], lr: float, weight_decay: float, momentum: float = 0.95) -> None:
        super().__init__(params, lr, weight_decay=weight_decay, foreach=True)
        self.momentum = momentum

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        for group in self.param_groups:
            for kernel in group["params"]:
                if kernel.ndim == 4 and len(kernel) >= _FEWEST_ROWS and kernel.grad is not None:
                    self._step_kernel(kernel, group["lr"], group["weight_decay"])
        super().step()

    def _step_kernel(self, kernel: Tensor, rate: float, decay: float) -> None:
        # AdamW passes over a parameter without a gradient, and expects a `step` in each state that it loads.
        gradient, kernel.grad, state = kernel.grad, None, self.state[kernel]
        assert gradient is not None
        if not state:
            state.update(step=torch.zeros(()), exp_avg=torch.zeros_like(kernel))
        state["exp_avg"].lerp_(gradient, 1 - self.momentum)
        update = _orthogonal(gradient.lerp(state["exp_avg"], self.momentum).flatten(1))
        kernel.mul_(1 - rate * decay).sub_(update.view(kernel.shape), alpha=rate * 0.2 * max(update.shape) ** 0.5)


def _orthogonal(matrix: Tensor) -> Tensor:
    """Roughly the same directions, each with a singular value near 1."""
    if len(matrix) > matrix.shape[1]:
        return _orthogonal(matrix.T).T.contiguous()
    first, third, fifth = _NEWTON_SCHULZ
    matrix = matrix / (matrix.norm() + 1e-7)
    for _ in range(5):
        gram = matrix @ matrix.T
        matrix = torch.addmm(matrix, torch.addmm(gram, gram, gram, beta=third, alpha=fifth), matrix, beta=first)
    return matrix
