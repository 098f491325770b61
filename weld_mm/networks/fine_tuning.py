"""Starts a model from a checkpoint that may have other classes."""

from collections.abc import Sequence

from torch import Tensor, nn

from weld_mm.data.vocabulary import find_class
from weld_mm.networks.checkpoints import Checkpoint
from weld_mm.networks.descriptions import Description, build_model, with_classes, without_initial_weights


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
