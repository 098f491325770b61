"""The order in which training tiles are drawn."""

from collections.abc import Iterator

from mmengine.dataset import DefaultSampler
from mmengine.registry import DATA_SAMPLERS


@DATA_SAMPLERS.register_module()
class TileSampler(DefaultSampler):
    """Numbers the tiles on through the epochs, so that each epoch's are new."""

    def __iter__(self) -> Iterator[int]:
        return (self.epoch * len(self.dataset) + index for index in super().__iter__())
