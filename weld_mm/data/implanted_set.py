"""A labelled set made of a user's own sound films, with simulated defects put into them."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path

import cv2
import numpy as np

from weld_mm.data.film_table import write_film_table
from weld_mm.data.inputs import find_images
from weld_mm.data.options import DataOptions
from weld_mm.data.records import Sample
from weld_mm.data.simulation.flaws import CLASSES
from weld_mm.data.simulation.implanting import implant
from weld_mm.data.simulation.seam import Seam
from weld_mm.data.writing import write_coco_labels
from weld_mm.errors import UserError
from weld_mm.files import new_folder, unique_stem
from weld_mm.progress import map_in_threads
from weld_mm.radiograph.drawing import encode_png
from weld_mm.radiograph.image import Header, Source
from weld_mm.radiograph.polarity import Polarity
from weld_mm.radiograph.reading import read_radiograph
from weld_mm.radiograph.weld_line import find_weld_line

_COPIES = 5
_USUAL_BEAD_MM = 10  # gives a scale where the pixel size is not known
_UNSHARPNESS_MM = 0.06
_BLACK, _GAIN = 16384, 100  # levels, which may reach well past 0 and 255, in 16 bits


def write_implanted_set(
    destination: Path, paths: Sequence[Path], options: DataOptions, count: int | None = None, seed: int = 0
) -> int:
    """`count` images in all, without a split. The copies of one film are marked, so that no split parts them."""
    dataset = find_images(paths, options).dataset
    dataset.findings.refuse_faults()
    films, taken = dataset.unlabelled, set[str]()
    count = count or _COPIES * len(films)
    stems = [unique_stem(film.source.stem, taken) for film in films]
    with new_folder(destination) as folder:
        (folder / "images").mkdir()

        def write_copies(index: int) -> list[Sample]:
            radiograph = read_radiograph(films[index].source)
            pixels, size, line = radiograph.pixels, radiograph.pixel_size, find_weld_line(radiograph.levels)
            if line is None:
                raise UserError(f"No weld bead shows on {radiograph.source}, so there is nowhere to put defects.")
            seam, mm = Seam.of_line(line, pixels.shape), 1 / size.x if size else line.width / _USUAL_BEAD_MM
            is_exposed = ((pixels > pixels.min()) & (pixels < pixels.max())).astype(np.uint8)
            is_exposed = cv2.erode(is_exposed, np.ones((9, 9), np.uint8)).astype(bool)
            facts = replace(radiograph.source.facts, pixel_size=size, magnification=None, polarity=Polarity.VOIDS_DARK)
            copies = []
            for number in range(index, count, len(films)):
                rng, levels = np.random.default_rng([seed, number]), radiograph.levels.copy()
                defects = implant(
                    rng, levels, seam, mm, float(np.clip(_UNSHARPNESS_MM * mm, 0.6, 2)), is_exposed.copy()
                )
                path = folder / "images" / f"{stems[index]}_simulated_{number // len(films)}.png"
                path.write_bytes(encode_png((_BLACK + _GAIN * levels).round().clip(0, 65535).astype(np.uint16)))
                header, film = Header(*pixels.shape[::-1]), films[index].film or stems[index]
                copies.append(Sample(Source(path, facts=facts), header, tuple(defects), film=film, simulated=True))
            return copies

        samples = list(chain(*map_in_threads(write_copies, range(min(count, len(films))), "Adding defects", 2)))
        write_coco_labels(folder, samples, CLASSES)
        write_film_table(folder, samples)
    return len(samples)
