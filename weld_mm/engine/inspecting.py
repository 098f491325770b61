"""A checkpoint as a model for inspection."""

import hashlib
import threading
from pathlib import Path
from typing import Any

import numpy as np
from mmengine.device import get_device

from weld_mm.classification import TileClassifier
from weld_mm.detection import FilmDetector
from weld_mm.errors import UserError
from weld_mm.inspection.model import Model
from weld_mm.networks.checkpoints import Checkpoint


def model_of_checkpoint(path: Path | str, exact: bool = False) -> Model:
    """`exact` is the plain module, in float32 on the CPU."""
    checkpoint = Checkpoint.read(path)
    record, network = checkpoint.record, checkpoint.build().to("cpu" if exact else get_device())
    if record.preprocessing.levels == "stock":
        raise UserError(f"{path} was not trained on radiographs. Fine-tune it with `weld-mm train --init`.")
    predictor: FilmDetector | TileClassifier
    if record.task == "classification":
        predictor = TileClassifier(network, record) if exact else TileClassifier.of(network, record)
    elif exact:
        predictor = FilmDetector(network, record.classes, record.preprocessing, record.tiling)
    else:
        predictor = FilmDetector.of(network, record)
    turn = threading.Lock()

    def predict_tiles(tiles: np.ndarray) -> Any:
        # torch already uses every core for one batch.
        with turn:
            return predictor.predict_tiles(tiles)

    digest = hashlib.sha256(checkpoint.path.read_bytes()).hexdigest()
    return Model(record, predict_tiles, checkpoint.path.name, digest, getattr(predictor, "outlining", None))
