"""Checkpoints: tensors and plain data only, written atomically and loaded strictly."""

import io
import pickle
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.modules.module import register_module_parameter_registration_hook
from torch.utils.hooks import RemovableHandle

from weld_mm.errors import UserError
from weld_mm.files import atomic_path
from weld_mm.model_record import RECORD_KEY, ModelRecord
from weld_mm.networks.descriptions import build_model, require_registered_names, without_initial_weights
from weld_mm.zoo import find_weights

_SLACK, _LEAST_COUNTED = 30_000_000, 10_000  # parameters


@dataclass(frozen=True)
class Checkpoint:
    path: Path
    record: ModelRecord
    content: dict[str, Any]

    @property
    def weights(self) -> dict[str, Tensor]:
        return self.content["state_dict"]

    @classmethod
    def read(cls, path: Path | str) -> "Checkpoint":
        path = find_weights(path, ".pth")
        if not path.is_file():
            raise UserError(f"The checkpoint {path} does not exist.")
        try:
            content = torch.load(path, map_location="cpu", weights_only=True)
        except pickle.UnpicklingError:
            raise UserError(f"{path} is not a weld_mm checkpoint: it is not tensors and plain data alone.") from None
        except Exception as error:  # torch raises a different one for each kind of damage
            raise UserError(f"{path} is not a checkpoint, or is damaged ({type(error).__name__}).") from error
        meta, weights = (content.get(key) if isinstance(content, dict) else None for key in ("meta", "state_dict"))
        if not (isinstance(meta, dict) and RECORD_KEY in meta and isinstance(weights, dict)):
            raise UserError(f"{path} is not a weld_mm checkpoint: it has no model record.")
        if not all(isinstance(tensor, Tensor) and tensor.isfinite().all() for tensor in weights.values()):
            raise UserError(f"{path} is damaged: some of its weights are not finite numbers.")
        return cls(path, ModelRecord.from_plain(meta[RECORD_KEY], str(path)), content)

    def build(self, description: dict[str, Any] | None = None) -> nn.Module:
        """The recorded model with its weights, in evaluation mode. `description` is the user's edit of it."""
        require_registered_names(self.record.model, str(self.path))
        with self._no_larger_than_weights():
            model = build_model(without_initial_weights(description or self.record.model), str(self.path))
        self.require_fit(model.state_dict(), "its own record")
        model.load_state_dict(self.weights)
        return model.eval()

    def _no_larger_than_weights(self) -> RemovableHandle:
        """Stops a record from building layers without end. The slack is for parts that are built and then replaced."""
        room = [2 * sum(tensor.numel() for tensor in self.weights.values()) + _SLACK]

        def count(module: nn.Module, name: str, parameter: Tensor | None) -> None:
            room[0] -= 0 if parameter is None else max(parameter.numel(), _LEAST_COUNTED)
            if room[0] < 0:
                raise UserError(f"{self.path} is damaged: its record describes a network far larger than its weights.")

        return register_module_parameter_registration_hook(count)

    def require_fit(self, expected: Mapping[str, Tensor], wanted_by: str) -> None:
        shapes, wanted = (
            {key: tuple(tensor.shape) for key, tensor in side.items()} for side in (self.weights, expected)
        )
        if differing := [key for key in wanted | shapes if shapes.get(key) != wanted.get(key)]:
            key = differing[0]
            raise UserError(
                f"{self.path} is a checkpoint of another model ({self.record.name}) than {wanted_by}: "
                f"{len(differing)} tensors differ, such as {key} ({shapes.get(key, 'absent')} "
                f"against {wanted.get(key, 'absent')})."
            )


def write_checkpoint(path: Path, record: ModelRecord, content: dict[str, Any]) -> None:
    # `dataset_meta` is where MMDetection's inferencers look for the classes.
    meta = content["meta"] | {RECORD_KEY: record.to_plain(), "dataset_meta": {"classes": record.classes}}
    # Through memory, so that a full disk is an OSError and not a failed assertion inside torch.
    buffer = io.BytesIO()
    torch.save(content | {"meta": meta}, buffer)
    with atomic_path(path) as partial:
        partial.write_bytes(buffer.getbuffer())
