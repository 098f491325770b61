"""The network, its normalisation and its decoding as one ONNX graph, with the model record inside."""

import json
import logging
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from weld_mm.engine.inspecting import model_of_checkpoint
from weld_mm.errors import UserError
from weld_mm.export.parity import Parity, check_parity, images_to_compare
from weld_mm.files import atomic_path
from weld_mm.inspection.model import Model
from weld_mm.inspection.runtime import BOXES, EXPORT_VERSION, EXPORT_VERSION_KEY, MAPS, PROBABILITIES
from weld_mm.model_record import RECORD_KEY, ModelRecord
from weld_mm.networks.checkpoints import Checkpoint
from weld_mm.networks.folding import fold

_STILL_INSPECTS = "`weld-mm inspect --model` takes the checkpoint itself."


class _Graph(nn.Module):
    """One (1, H, W, C) prepared tile → a classifier's probabilities, or a detector's boxes and scores or its maps."""

    def __init__(self, model: Any, names: tuple[str, ...]) -> None:
        super().__init__()
        self.model, self.names = model, names

    def forward(self, tiles: Tensor) -> tuple[Tensor, ...]:
        images, preprocessor = tiles.permute(0, 3, 1, 2).float(), self.model.data_preprocessor
        if getattr(preprocessor, "_channel_conversion", False) or getattr(preprocessor, "to_rgb", False):
            images = images.flip(1)
        if preprocessor._enable_normalize:
            images = (images - preprocessor.mean) / preprocessor.std
        right, below = (-side % preprocessor.pad_size_divisor for side in tiles.shape[2:0:-1])
        if right or below:
            images = nn.functional.pad(images, (0, right, 0, below), value=preprocessor.pad_value)
        outputs = self.model(images)
        if self.names == PROBABILITIES:
            return (outputs.softmax(dim=1),)
        return self.model.bbox_head.candidates(*outputs) if self.names == BOXES else outputs[0]


@dataclass(frozen=True)
class Exported:
    parity: Parity
    compared_on: str


def export(checkpoint_path: Path, out: Path, images: list[Path]) -> Exported:
    """The file appears only once it has agreed with the checkpoint, on `images` or else on the model's own data."""
    if out.suffix.lower() != ".onnx":
        raise UserError(f"--out {out} must end in .onnx.")
    checkpoint = Checkpoint.read(checkpoint_path)
    record, reference = checkpoint.record, model_of_checkpoint(checkpoint_path, exact=True)
    model = fold(checkpoint.build())
    names = _output_names(model, record)
    sources, compared_on = images_to_compare(record, images)
    with atomic_path(out) as partial:
        partial.write_bytes(_onnx_bytes(model, record, names))
        parity = check_parity(reference, Model.load(partial, exact=True), sources)
        if parity.faults:
            raise UserError(f"The exported model differs from {checkpoint_path}: {parity.faults[0]} {_STILL_INSPECTS}")
    return Exported(parity, compared_on)


def _output_names(model: Any, record: ModelRecord) -> tuple[str, ...]:
    head = getattr(model, "bbox_head", None)
    if record.task == "classification":
        return PROBABILITIES
    if not hasattr(head, "candidates") and not hasattr(head, "outlining"):
        raise UserError(f"{record.name} cannot be exported: of the detectors, only ours can. {_STILL_INSPECTS}")
    return MAPS if hasattr(head, "outlining") else BOXES


def _onnx_bytes(model: Any, record: ModelRecord, names: tuple[str, ...]) -> bytes:
    size, preprocessing = record.tiling.tile_size, record.preprocessing
    channels = preprocessing.channels if names == PROBABILITIES else 3
    kind = torch.uint8 if preprocessing.conditioning == "local_grain" else torch.float32
    example = torch.zeros(1, size, size, channels, dtype=kind)
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"):
            graph = _Graph(model, names).eval()
            program = torch.onnx.export(
                graph, (example,), input_names=["tiles"], output_names=names, dynamo=True, verbose=False
            )
    except torch.onnx.OnnxExporterError as error:
        cause = str(error.__cause__ or error).strip().partition("\n")[0]
        raise UserError(f"{record.name} cannot be exported ({cause}). {_STILL_INSPECTS}") from error
    assert program
    proto = program.model_proto
    # The exporter notes the Python file and line of each node, which would give away this machine's folders.
    for part in (proto.graph, *proto.graph.node, *proto.graph.value_info, *proto.graph.input, *proto.graph.output):
        del part.metadata_props[:]
    plain: dict[str, Any] = record.to_plain() | {"data": {}}
    for key, value in ((EXPORT_VERSION_KEY, EXPORT_VERSION), (RECORD_KEY, plain)):
        proto.metadata_props.add(key=key, value=json.dumps(value))
    return proto.SerializeToString()
