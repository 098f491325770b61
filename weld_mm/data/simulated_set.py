"""The built-in data set: seeded, simulated, and written as a COCO folder like any other."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path

import numpy as np

from weld_mm.data.cutting import classes_in
from weld_mm.data.records import SPLITS, Defect, Sample
from weld_mm.data.simulation import CLASSES, HEIGHT, WIDTH, simulate_film
from weld_mm.data.writing import write_coco_labels
from weld_mm.files import new_folder
from weld_mm.progress import map_in_threads
from weld_mm.radiograph.drawing import encode_png
from weld_mm.radiograph.geometry import box_areas, intersect
from weld_mm.radiograph.image import Header, Source

_TILE = 224
_HELD_OUT = 0.15  # for validation, and as much again for testing


def write_simulated_set(destination: Path, films: int, seed: int = 0, as_tiles: bool = False) -> None:
    """Whole films for a detector or, `as_tiles`, tiles of one class each for a classifier."""
    held_out = max(1, round(_HELD_OUT * films))
    counts = (films - 2 * held_out, held_out, held_out)
    with new_folder(destination) as folder:

        def write_film(job: tuple[int, int]) -> list[Sample]:
            side, number = job
            only = CLASSES[number % len(CLASSES)] if as_tiles else None
            pixels, defects = simulate_film(np.random.default_rng([seed, side, number]), only)
            path = folder / "images" / SPLITS[side] / f"simulated_{SPLITS[side]}_{number:04d}.png"
            path.parent.mkdir(parents=True, exist_ok=True)
            film = Sample(Source(path), Header(WIDTH, HEIGHT), tuple(defects), SPLITS[side], simulated=True)
            images = list(_tiles(film, pixels)) if as_tiles else [(film, pixels)]
            for sample, own_pixels in images:
                sample.source.path.write_bytes(encode_png(own_pixels))
            return [sample for sample, _ in images]

        jobs = [(side, number) for side, count in enumerate(counts) for number in range(count)]
        write_coco_labels(folder, list(chain(*map_in_threads(write_film, jobs, "Simulating films"))), CLASSES)


def _tiles(film: Sample, pixels: np.ndarray) -> Iterator[tuple[Sample, np.ndarray]]:
    """Each keeps its boxes, against which an explanation can be checked."""
    top, path = (HEIGHT - _TILE) // 2, film.source.path
    for left in range(0, WIDTH - _TILE + 1, _TILE + 80):
        window = np.array([left, top, left + _TILE, top + _TILE])
        touched, shown = classes_in(film, window)
        if touched == shown:
            boxes = intersect(film.boxes, window) - np.tile(window[:2], 2)
            defects = tuple(
                Defect(defect.name, tuple(box.tolist()))
                for defect, box in zip(film.defects, boxes, strict=True)
                if box_areas(box) > 0 and shown
            )
            source = Source(path.with_stem(f"{path.stem}_x{left}_y{top}"))
            tile = replace(film, source=source, header=Header(_TILE, _TILE), defects=defects, film=path.stem)
            yield tile, pixels[top : top + _TILE, left : left + _TILE]
