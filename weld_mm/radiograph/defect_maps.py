"""What a detector that calls pixels says of a tile or of a film."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

STRIDE, CLASS_STRIDE = 2, 8


@dataclass(frozen=True)
class DefectMaps:
    # (2, H / STRIDE, W / STRIDE): whether a defect is here and, if one is near, whether it covers this cell.
    logits: np.ndarray
    # (classes, H / CLASS_STRIDE, W / CLASS_STRIDE)
    class_logits: np.ndarray

    @classmethod
    def joined(cls, tiles: Iterable["DefectMaps"], windows: np.ndarray) -> "DefectMaps":
        """Each place takes the maps of the tile that has it farthest from an edge. `windows` are whole class cells."""
        cells = windows // CLASS_STRIDE
        planes: list[np.ndarray] = []
        own = np.hstack([_own_spans(cells[:, axis::2]) for axis in (0, 1)])
        width, height = cells[:, 2:].max(axis=0)
        for tile, (left, top, _, _), (x1, x2, y1, y2) in zip(tiles, cells, own, strict=True):
            parts = (tile.logits, CLASS_STRIDE // STRIDE), (tile.class_logits, 1)
            planes = planes or [np.empty((len(part), height * n, width * n), np.float32) for part, n in parts]
            for plane, (part, n) in zip(planes, parts, strict=True):
                rows, columns = slice((y1 - top) * n, (y2 - top) * n), slice((x1 - left) * n, (x2 - left) * n)
                plane[:, y1 * n : y2 * n, x1 * n : x2 * n] = part[:, rows, columns]
        return cls(*planes)


def _own_spans(spans: np.ndarray) -> np.ndarray:
    """(N, 2) starts and ends, cut back to the middle of each overlap."""
    distinct, which = np.unique(spans, axis=0, return_inverse=True)
    cuts = np.concatenate([distinct[:1, 0], (distinct[1:, 0] + distinct[:-1, 1]) // 2, distinct[-1:, 1]])
    return np.column_stack([cuts[:-1], cuts[1:]])[which.ravel()]
