"""Finds a network's layers, and reads their output."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from difflib import get_close_matches
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

from weld_mm.errors import UserError


@torch.no_grad()
def choose_layer(model: Any, images: Tensor, named: str | None, level: int) -> str:
    """The layer `named` or, by default, the one that gives the backbone's output at `level`."""
    outputs: dict[str, Tensor] = {}

    def note(name: str, module: nn.Module, inputs: Any, output: Any) -> None:
        if isinstance(output, Tensor) and output.ndim == 4 and output.shape[2:].numel() > 1:
            outputs[name] = output

    with ExitStack() as hooks:
        for name, module in model.named_modules():
            hooks.enter_context(module.register_forward_hook(partial(note, name)))
        wanted = model.backbone(images)[level]
        if named:
            model(images)
    if not outputs:
        raise UserError("The model has no layer whose output is an image, so Grad-CAM++ does not apply to it.")
    default = next((name for name in reversed(outputs) if outputs[name] is wanted), next(reversed(outputs)))
    if named and named not in outputs:
        alike = dict.fromkeys([*get_close_matches(named, outputs, 5), default])
        raise UserError(f"The model has no layer {named!r} whose output is an image. Try {', '.join(alike)}.")
    return named or default


@contextmanager
def recording(model: nn.Module, layer: str) -> Iterator[Callable[[], Tensor]]:
    """Yields a function that gives the layer's last output. Gradients flow back to it, and no further."""
    outputs = []

    def cut(module: nn.Module, inputs: Any, output: Tensor) -> Tensor:
        outputs.append(output.detach().requires_grad_())
        return outputs[-1].clone()  # the next layer may work in place

    with model.get_submodule(layer).register_forward_hook(cut), torch.enable_grad():
        yield lambda: outputs[-1]
