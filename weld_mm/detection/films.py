"""Training films, prepared once and then read tile by tile from disk."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np

from weld_mm.data.records import Sample
from weld_mm.data.vocabulary import find_class
from weld_mm.errors import UserError
from weld_mm.model_record import Preprocessing, Tiling
from weld_mm.progress import map_in_threads
from weld_mm.radiograph.preparation import BYTES_A_PIXEL, prepare, prepared_size
from weld_mm.radiograph.reading import read_radiograph

UNLABELLED = -1  # a rehearsed defect of a class that the data lacks


@lru_cache(maxsize=64)
def _mapped(path: Path) -> np.ndarray:
    return np.asarray(np.load(path, mmap_mode="r"))


@dataclass(frozen=True)
class PreparedFilm:
    """Small enough to send to a worker process. Its labels are in the prepared pixels."""

    path: Path
    size: tuple[int, int]
    boxes: np.ndarray
    labels: np.ndarray
    outlines: list[tuple[np.ndarray, ...]]

    @classmethod
    def of(
        cls, sample: Sample, path: Path, classes: Sequence[str], preprocessing: Preprocessing, tiling: Tiling
    ) -> "PreparedFilm":
        size = prepared_size(*sample.size, sample.pixel_size, preprocessing, tiling)
        scale = np.divide(size, sample.size)
        found = [
            classes.index(name) if (name := defect.name) in classes else find_class(name, classes)
            for defect in sample.defects
        ]
        labels = np.array([UNLABELLED if label is None else label for label in found], np.int64)
        outlines = [tuple(outline * scale for outline in defect.outlines) for defect in sample.defects]
        return cls(path, size, sample.boxes * np.tile(scale, 2), labels, outlines)

    @property
    def pixels(self) -> np.ndarray:
        return _mapped(self.path)

    def __deepcopy__(self, memo: object) -> "PreparedFilm":
        """The Runner copies its options, and nothing here changes."""
        return self


@contextmanager
def prepared_films(
    samples: Sequence[Sample], classes: Sequence[str], preprocessing: Preprocessing, tiling: Tiling, folder: Path
) -> Iterator[list[PreparedFilm]]:
    """The files are mapped, so memory does not grow with the data and worker processes share it."""
    films = [
        PreparedFilm.of(sample, folder / f"{index}.npy", classes, preprocessing, tiling)
        for index, sample in enumerate(samples)
    ]
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    try:
        needed = BYTES_A_PIXEL[preprocessing.conditioning] * sum(film.size[0] * film.size[1] for film in films)
        if needed > shutil.disk_usage(folder).free:
            raise UserError(f"Training needs {needed / 1e9:.1f} GB of free space in {folder.parent} (--work-dir).")

        def write(index: int) -> None:
            planes = prepare(read_radiograph(samples[index].source), preprocessing, tiling)
            np.save(films[index].path, np.stack(planes, axis=-1))

        list(map_in_threads(write, range(len(films)), "Preparing films"))
        yield films
    finally:
        _mapped.cache_clear()  # Windows cannot delete a mapped file
        shutil.rmtree(folder, ignore_errors=True)
