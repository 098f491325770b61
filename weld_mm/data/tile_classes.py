"""A data set as a classifier sees it: one class for each image."""

from collections import Counter
from collections.abc import Iterable

from weld_mm.data.records import Dataset, Extent, Finding, Sample
from weld_mm.data.vocabulary import SOUND
from weld_mm.errors import UserError

_LARGEST_TILE = 1024  # px; on a larger image, resizing would leave nothing of a defect


def tile_class(sample: Sample) -> str:
    return sample.defects[0].name if sample.defects else SOUND


def is_whole_film(sample: Sample) -> bool:
    return max(sample.size) > _LARGEST_TILE


def has_known_film(sample: Sample) -> bool:
    return bool(sample.film or sample.source.facts.weld)


def class_counts(samples: Iterable[Sample]) -> dict[str, int]:
    return dict(sorted(Counter(map(tile_class, samples)).items()))


def keep_tiles_of_one_class(dataset: Dataset) -> None:
    dataset.require_usable()
    kept = []
    for sample in dataset.samples:
        is_placed = any(defect.extent is not Extent.IMAGE for defect in sample.defects)
        if is_placed and is_whole_film(sample):
            raise UserError(f"{sample.source} is a whole film. Cut tiles for a classifier with `weld-mm data tiles`.")
        if len({defect.name for defect in sample.defects}) > 1:
            dataset.findings[Finding.SKIPPED].append(f"{sample.source} has several classes, and a classifier gives one")
        else:
            kept.append(sample)
    if not kept:
        raise UserError(f"Every image of {dataset.name} has several classes. Cut tiles with `weld-mm data tiles`.")
    dataset.samples = kept
