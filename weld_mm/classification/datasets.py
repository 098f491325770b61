"""Labelled tiles, read from disk as they are needed."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from mmengine.dataset import Compose
from mmpretrain.registry import DATASETS
from torch.utils.data import Dataset

from weld_mm.data.records import Sample
from weld_mm.data.tile_classes import tile_class
from weld_mm.model_record import Preprocessing
from weld_mm.radiograph.reading import read_radiograph
from weld_mm.radiograph.tile_pixels import prepare_tile


@DATASETS.register_module()
class LabelledTiles(Dataset):
    """Gives its pipeline `img`, float32 (H, W, C) from 0 to 255, and `gt_label`, which is -1 for an unknown class."""

    def __init__(
        self,
        samples: Sequence[Sample],
        classes: Sequence[str],
        labels: dict[str, int],
        preprocessing: Preprocessing,
        input_size: int,
        pipeline: Sequence[Any],
        seed: int | None = None,
    ) -> None:
        self.samples, self.labels, self.pipeline = samples, labels, Compose(pipeline)
        self.preprocessing, self.input_size, self.seed = preprocessing, input_size, seed
        self.metainfo = {"classes": tuple(classes), "samples": samples}

    def __len__(self) -> int:
        return len(self.samples)

    def __getitem__(self, number: int) -> dict[str, Any]:
        if self.seed is not None:
            # As for a detector's tiles: augmentation that neither workers nor resuming change.
            np.random.seed([self.seed, number])
        index = number % len(self)
        sample = self.samples[index]
        pixels = prepare_tile(read_radiograph(sample.source), self.preprocessing, self.input_size)
        return self.pipeline({"img": pixels, "gt_label": self.labels[tile_class(sample)], "sample_idx": index})
