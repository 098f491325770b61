"""What a detector reports on one image."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Calls:
    boxes: np.ndarray  # (N, 4)
    scores: np.ndarray  # (N,)
    labels: np.ndarray  # (N,) indices into the model's classes

    def __len__(self) -> int:
        return len(self.scores)

    def __getitem__(self, index: np.ndarray) -> "Calls":
        return Calls(self.boxes[index], self.scores[index], self.labels[index])

    def with_boxes(self, boxes: np.ndarray) -> "Calls":
        return Calls(boxes, self.scores, self.labels)

    @classmethod
    def concatenate(cls, parts: Sequence["Calls"]) -> "Calls":
        return cls(
            np.concatenate([np.zeros((0, 4)), *(part.boxes for part in parts)]),
            np.concatenate([np.zeros(0), *(part.scores for part in parts)]),
            np.concatenate([np.zeros(0, np.int64), *(part.labels for part in parts)]),
        )
