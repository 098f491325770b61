"""A trained model as inspection sees it: a record, and a function from tiles to predictions."""

import hashlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from msgspec.structs import replace

from weld_mm.data.vocabulary import SOUND, find_class, severity
from weld_mm.errors import UserError
from weld_mm.inspection.indications import Film, Mark, film_of
from weld_mm.inspection.runtime import ExportedNetwork
from weld_mm.model_record import ModelRecord, parse
from weld_mm.radiograph.calls import Calls
from weld_mm.radiograph.defect_maps import DefectMaps
from weld_mm.radiograph.image import Radiograph
from weld_mm.radiograph.outlining import Outlining
from weld_mm.radiograph.selection import Selection
from weld_mm.radiograph.tile_pixels import resized_tile, tile_levels
from weld_mm.radiograph.tiling import detect, tile_windows
from weld_mm.zoo import STARTER, find_weights

_TILES_AT_ONCE = 16
_FURTHEST_SCALE = 2  # between a film's pixel size and the training films'


@dataclass(frozen=True)
class Model:
    record: ModelRecord
    # (N, H, W, C) → each tile's `Calls` or `DefectMaps` or, for a classifier, its probabilities.
    predict_tiles: Callable[[np.ndarray], Any]
    file_name: str
    sha256: str
    outlining: Outlining | None = None

    @classmethod
    def load(cls, path: Path | str = STARTER, exact: bool = False) -> "Model":
        """An exported model, by default the starter. `exact` computes in float32, whatever the processor offers."""
        path = find_weights(path, ".onnx")
        if not path.is_file():
            raise UserError(f"The model {path} does not exist.")
        content = path.read_bytes()
        network = ExportedNetwork(content, path, exact)
        record, size = network.record, network.record.tiling.tile_size
        finish: Callable[..., Any] = np.asarray
        outlining, test_cfg, origin = None, record.model.get("test_cfg") or {}, f"The test_cfg in {path}"
        if network.gives_maps:
            finish, outlining = DefectMaps, parse(test_cfg, Outlining, origin)
        elif record.task == "detection":
            finish = partial(parse(test_cfg, Selection, origin).calls, width=size, height=size)
        return cls(
            record, partial(network.map, finish=finish), path.name, hashlib.sha256(content).hexdigest(), outlining
        )

    def calls(self, radiograph: Radiograph, least_score: float = 0) -> Calls:
        """Best first, down to `least_score` or else the lowest score that the model gives."""
        record, outlining = self.record, self.outlining
        if record.task == "classification":
            calls = self._called_tiles(radiograph)
        else:
            ranks = [severity(name) for name in record.classes]
            # Drawing an outline takes time, so none is drawn that would be dropped.
            outlining = outlining and replace(outlining, score_thr=least_score or outlining.score_thr)
            calls = detect(radiograph, self.predict_tiles, record.preprocessing, record.tiling, ranks, outlining)
        return calls[calls.scores >= least_score]

    def examine(self, radiograph: Radiograph, least_score: float | None = None) -> Film:
        """The film's indications from `least_score` or else the model's threshold, measured and placed."""
        least_score = least_score or self.record.threshold_score
        calls = self.calls(radiograph, least_score)
        marks = [
            Mark(self.record.classes[calls.labels[index]], calls.boxes[index], score, calls.outlines_of(index))
            for index, score in enumerate(calls.scores.tolist())
        ]
        film = film_of(radiograph, marks, self.record.task == "detection")
        film.doubts += self._doubts(radiograph, least_score)
        return film

    def _is_one_tile(self, radiograph: Radiograph) -> bool:
        return max(radiograph.pixels.shape) <= self.record.tiling.input_size * self.record.tiling.resize_within

    def _called_tiles(self, radiograph: Radiograph) -> Calls:
        """Each tile as a call of its likeliest defect, with the chance that it is not sound."""
        record, (height, width) = self.record, radiograph.pixels.shape
        size, levels = record.tiling.input_size, tile_levels(radiograph, record.preprocessing)
        windows = np.array([[0, 0, width, height]])
        if not self._is_one_tile(radiograph):
            windows = tile_windows(width, height, size, record.tiling.overlap)
        rows = []
        for start in range(0, len(windows), _TILES_AT_ONCE):
            pieces = (levels[y1:y2, x1:x2] for x1, y1, x2, y2 in windows[start : start + _TILES_AT_ONCE])
            rows += list(
                self.predict_tiles(np.array([resized_tile(p, record.preprocessing.channels, size) for p in pieces]))
            )
        probabilities = np.array(rows, np.float64)
        if np.isnan(probabilities.sum()):
            raise FloatingPointError("The network's output is not a number, so its weights or input are damaged.")
        if (sound := find_class(SOUND, record.classes)) is not None:
            probabilities[:, sound] = 0
        calls = Calls(windows.astype(np.float64), probabilities.sum(axis=1), probabilities.argmax(axis=1))
        return calls[np.argsort(-calls.scores, kind="stable")]

    def _doubts(self, radiograph: Radiograph, least_score: float) -> Iterator[str]:
        record, size = self.record, radiograph.pixel_size
        if not record.validated_classes:
            yield "The model was never validated on real films."
        elif least_score > record.threshold_score:
            yield f"The threshold is above the {record.threshold_score:.3f} at which the model was validated."
        if record.task == "classification" and not self._is_one_tile(radiograph):
            yield "The model is a classifier of tiles, and was not validated on whole films."
        span = record.preprocessing.pixel_size_range or (record.pixel_size_mm,) * 2
        if size and span[0] and span[1] and not span[0] / _FURTHEST_SCALE <= size.x <= span[1] * _FURTHEST_SCALE:
            trained = " to ".join(dict.fromkeys(f"{each:.3g}" for each in span))
            yield f"The pixels are {size.x:.3g} mm, and the model was trained on {trained} mm."
