"""The built-in data set: seeded, simulated, and written as a COCO folder like any other."""

from pathlib import Path

import numpy as np

from weld_mm.data.records import SPLITS, Sample
from weld_mm.data.simulation import CLASSES, HEIGHT, WIDTH, simulate_film
from weld_mm.data.writing import write_coco_labels
from weld_mm.files import new_folder
from weld_mm.progress import map_in_threads
from weld_mm.radiograph.drawing import encode_png
from weld_mm.radiograph.image import Header, Source

_HELD_OUT = 0.15  # for validation, and as much again for testing


def write_simulated_set(destination: Path, films: int, seed: int = 0) -> None:
    held_out = max(1, round(_HELD_OUT * films))
    counts = (films - 2 * held_out, held_out, held_out)
    with new_folder(destination) as folder:

        def write_film(job: tuple[int, int]) -> Sample:
            side, number = job
            pixels, defects = simulate_film(np.random.default_rng([seed, side, number]))
            path = folder / "images" / SPLITS[side] / f"simulated_{SPLITS[side]}_{number:04d}.png"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(encode_png(pixels))
            return Sample(Source(path), Header(WIDTH, HEIGHT), tuple(defects), SPLITS[side], simulated=True)

        jobs = [(side, number) for side, count in enumerate(counts) for number in range(count)]
        write_coco_labels(folder, list(map_in_threads(write_film, jobs, "Simulating films")), CLASSES)
