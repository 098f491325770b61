"""Starts a model from a checkpoint that may have other classes."""

import math
from collections.abc import Sequence
from typing import Annotated, Literal

from msgspec import Meta, Struct
from torch import Tensor, nn

from weld_mm.data.vocabulary import find_class
from weld_mm.networks.checkpoints import Checkpoint
from weld_mm.networks.descriptions import Description, build_model, with_classes, without_initial_weights


class FineTuning(Struct, frozen=True, forbid_unknown_fields=True):
    """A config's `fine_tuning` section: what changes when its run starts from a checkpoint."""

    lr_factor: Annotated[float, Meta(gt=0)] = 1
    # The parts of the model whose weights stay as they are.
    frozen: list[Literal["backbone", "neck"]] = []
    # The share of the starting weights in the finished ones, which RampedEMA sees to.
    keep: Annotated[float, Meta(ge=0, lt=1)] = 0
    # Unless --epochs is given, the run has this many epochs, or more if that is fewer than `least_steps`.
    epochs: Annotated[int, Meta(ge=1)] | None = None
    least_steps: Annotated[int, Meta(ge=0)] = 0

    def epochs_for(self, steps_per_epoch: int) -> int | None:
        return self.epochs and max(self.epochs, math.ceil(self.least_steps / steps_per_epoch))


def load_for_classes(
    model: nn.Module, checkpoint: Checkpoint, description: Description, classes: Sequence[str], origin: str
) -> None:
    """Loads the checkpoint's weights. Class outputs are kept by name, and new classes keep their fresh ones."""
    fresh = model.state_dict()
    old_count = len(checkpoint.record.classes)
    as_before, one_more = (
        build_model(without_initial_weights(with_classes(description, count)), origin).state_dict()
        for count in (old_count, old_count + 1)
    )
    checkpoint.require_fit(as_before, origin)
    sources = [find_class(name, checkpoint.record.classes) for name in classes]
    weights = dict(checkpoint.weights)
    for key, old in checkpoint.weights.items():
        if one_more[key].shape != old.shape:
            weights[key] = _with_class_rows(
                key, old, fresh[key].cpu(), len(one_more[key]) - len(old), old_count, sources
            )
    model.load_state_dict(weights)


def _with_class_rows(
    key: str, old: Tensor, fresh: Tensor, rows_per_class: int, old_count: int, sources: Sequence[int | None]
) -> Tensor:
    """Rows come in one group for each anchor. A group is box and objectness rows, the classes, or a background row."""
    groups, width = (1, rows_per_class) if "fc_reg" in key else (rows_per_class, 1)
    old_rows, rows = old.unflatten(0, (groups, -1, width)), fresh.clone().unflatten(0, (groups, -1, width))
    others = old_rows.shape[1] - old_count
    first = 0 if others == 1 else others
    rows[:, :first] = old_rows[:, :first]
    rows[:, first + len(sources) :] = old_rows[:, first + old_count :]
    for label, source in enumerate(sources):
        if source is not None:
            rows[:, first + label] = old_rows[:, first + source]
    return rows.flatten(0, 2)
