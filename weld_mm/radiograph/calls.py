"""What a detector reports on one image."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Calls:
    boxes: np.ndarray  # (N, 4)
    scores: np.ndarray  # (N,)
    labels: np.ndarray  # (N,) indices into the model's classes
    # For each call, the outline of each of its parts. None from a model that gives only boxes.
    outlines: list[tuple[np.ndarray, ...]] | None = None

    def __len__(self) -> int:
        return len(self.scores)

    def __getitem__(self, index: np.ndarray) -> "Calls":
        outlines = self.outlines and [self.outlines[each] for each in np.arange(len(self))[index]]
        return Calls(self.boxes[index], self.scores[index], self.labels[index], outlines)

    def outlines_of(self, index: int) -> tuple[np.ndarray, ...]:
        return self.outlines[index] if self.outlines else ()

    def with_boxes(self, boxes: np.ndarray) -> "Calls":
        return Calls(boxes, self.scores, self.labels)

    def scaled(self, factors: np.ndarray) -> "Calls":
        """By one factor across and one down."""
        outlines = self.outlines and [tuple(part * factors for part in parts) for parts in self.outlines]
        return Calls(self.boxes * np.tile(factors, 2), self.scores, self.labels, outlines)

    @classmethod
    def concatenate(cls, parts: Sequence["Calls"]) -> "Calls":
        """Of calls without outlines."""
        return cls(
            np.concatenate([np.zeros((0, 4)), *(part.boxes for part in parts)]),
            np.concatenate([np.zeros(0), *(part.scores for part in parts)]),
            np.concatenate([np.zeros(0, np.int64), *(part.labels for part in parts)]),
        )
