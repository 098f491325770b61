"""The built-in data set: seeded, simulated, and written as a COCO folder like any other."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Literal

import numpy as np

from weld_mm.data.cutting import classes_in
from weld_mm.data.film_table import write_film_table
from weld_mm.data.records import SPLITS, Defect, Sample
from weld_mm.data.simulation import flaws, plain
from weld_mm.data.simulation.films import simulate_film
from weld_mm.data.writing import write_coco_labels
from weld_mm.files import new_folder
from weld_mm.progress import map_in_threads
from weld_mm.radiograph.drawing import encode_png
from weld_mm.radiograph.geometry import box_areas, intersect
from weld_mm.radiograph.image import FilmFacts, Header, Source
from weld_mm.radiograph.polarity import Polarity

SetKind = Literal["realistic", "plain", "tiles"]
_TILE = 224
_INVERTED_SHARE = 0.3
_MOST_HELD_OUT = 200  # films
_HELD_OUT = 0.15  # for validation, and as much again for testing


def write_simulated_set(destination: Path, films: int, kind: SetKind = "plain", seed: int = 0) -> None:
    """Whole films for a detector or, as "tiles", pieces of plain films with one class each for a classifier."""
    as_tiles, classes = kind == "tiles", flaws.CLASSES if kind == "realistic" else plain.CLASSES
    held_out = min(max(1, round(_HELD_OUT * films)), films if as_tiles else _MOST_HELD_OUT)
    counts = (films - 2 * held_out, held_out, held_out)
    with new_folder(destination) as folder:

        def write_film(job: tuple[int, int]) -> list[Sample]:
            side, number = job
            rng = np.random.default_rng([seed, side, number])
            only = classes[number % len(classes)] if as_tiles else None
            pixels, defects = simulate_film(rng) if kind == "realistic" else plain.plain_film(rng, only)
            path = folder / "images" / SPLITS[side] / f"simulated_{SPLITS[side]}_{number:04d}.png"
            path.parent.mkdir(parents=True, exist_ok=True)
            facts = FilmFacts()
            if kind == "realistic":
                is_inverted = rng.random() < _INVERTED_SHARE
                pixels = pixels.max() - pixels if is_inverted else pixels
                facts = FilmFacts(polarity=Polarity.VOIDS_BRIGHT if is_inverted else Polarity.VOIDS_DARK)
            film = Sample(
                Source(path, facts=facts), Header(*pixels.shape[::-1]), tuple(defects), SPLITS[side], simulated=True
            )
            images = list(_tiles(film, pixels)) if as_tiles else [(film, pixels)]
            for sample, own_pixels in images:
                sample.source.path.write_bytes(encode_png(own_pixels))
            return [sample for sample, _ in images]

        jobs = [(side, number) for side, count in enumerate(counts) for number in range(count)]
        samples = list(chain(*map_in_threads(write_film, jobs, "Simulating films")))
        write_coco_labels(folder, samples, classes)
        write_film_table(folder, samples)


def _tiles(film: Sample, pixels: np.ndarray) -> Iterator[tuple[Sample, np.ndarray]]:
    """Each keeps its boxes, against which an explanation can be checked."""
    top, path = (plain.HEIGHT - _TILE) // 2, film.source.path
    for left in range(0, plain.WIDTH - _TILE + 1, _TILE + 80):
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
