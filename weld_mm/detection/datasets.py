"""Tiles to train on, and whole films to score."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from mmdet.registry import DATASETS
from mmengine.dataset import Compose
from torch.utils.data import Dataset

from weld_mm.data.records import Sample
from weld_mm.detection.films import PreparedFilm
from weld_mm.radiograph.reading import read_radiograph
from weld_mm.radiograph.tiling import tile_starts


def tiles_per_epoch(size: tuple[int, int], input_size: int) -> int:
    """As many as cover the film at a stride of half a tile."""
    columns, rows = (len(tile_starts(side, input_size, input_size // 2)) for side in size)
    return columns * rows


@DATASETS.register_module()
class TileDataset(Dataset):
    """Random tiles. Each is a function of the seed and its number alone, so workers and resuming change nothing."""

    def __init__(
        self,
        films: Sequence[PreparedFilm],
        classes: Sequence[str],
        input_size: int,
        pad_value: float,
        seed: int,
        pipeline: Sequence[Any],
        rehearsed: Sequence[PreparedFilm] = (),
        rehearsed_share: float = 0,
    ) -> None:
        self.rehearsed, self.rehearsed_share = rehearsed, rehearsed_share
        self.films, self.seed, self.pipeline = films, seed, Compose(pipeline)
        self.input_size, self.pad_value = input_size, pad_value
        self.metainfo = {"classes": tuple(classes)}
        self._ends = np.cumsum([tiles_per_epoch(film.size, self.input_size) for film in films])

    def __len__(self) -> int:
        return int(self._ends[-1])

    def __getitem__(self, number: int) -> dict[str, Any]:
        # OpenMMLab's transforms draw from the global generator.
        np.random.seed([self.seed, number])
        film = self.film_of(number)
        if self.rehearsed and np.random.rand() < self.rehearsed_share:
            film = self.rehearsed[np.random.randint(len(self.rehearsed))]
        return self.pipeline({"dataset": self, "film": film, "img_id": number})

    def film_of(self, number: int) -> PreparedFilm:
        return self.films[int(np.searchsorted(self._ends, number % len(self), side="right"))]

    def box_sizes(self) -> np.ndarray:
        """(N, 2) widths and heights, as far as a tile can show them."""
        boxes = np.concatenate([film.boxes for film in self.films])
        return (boxes[:, 2:] - boxes[:, :2]).clip(max=self.input_size)


@DATASETS.register_module()
class FilmDataset(Dataset):
    def __init__(self, samples: Sequence[Sample], classes: Sequence[str]) -> None:
        self.samples = samples
        self.metainfo = {"classes": tuple(classes)}

    def __len__(self) -> int:
        return len(self.samples)

    def __getitem__(self, index: int) -> dict[str, Any]:
        return {"sample": self.samples[index], "radiograph": read_radiograph(self.samples[index].source)}
