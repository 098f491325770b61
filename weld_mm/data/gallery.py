"""Sheets of images with their labels drawn on."""

from collections import defaultdict
from collections.abc import Mapping
from itertools import chain, zip_longest
from pathlib import Path

import numpy as np

from weld_mm.data.records import Dataset, Extent, Sample
from weld_mm.data.vocabulary import SOUND
from weld_mm.progress import map_in_threads
from weld_mm.radiograph.drawing import Colour, Picture, class_colour, save_png, sheet
from weld_mm.radiograph.reading import read_radiograph

MOST_IMAGES = 400
_SHEET_WIDTH = 1900
_SHEET_AREA = _SHEET_WIDTH * 1800


def draw_labels(picture: Picture, sample: Sample, colours: Mapping[str, Colour]) -> None:
    for defect in sample.defects:
        if defect.extent is not Extent.IMAGE:
            picture.mark(defect.box, colours[defect.name], outlines=defect.outlines)


def write_gallery(dataset: Dataset, folder: Path) -> list[Path]:
    """Up to MOST_IMAGES images, shared evenly among the classes."""
    colours = {name: class_colour(label) for label, name in enumerate(dataset.classes)}
    kinds = defaultdict(list)
    for sample in dataset.samples:
        kinds[min((defect.name for defect in sample.defects), default=SOUND)].append((sample, True))
    kinds[""] = [(sample, False) for sample in dataset.unlabelled]
    chosen = set(list(filter(None, chain(*zip_longest(*kinds.values()))))[:MOST_IMAGES])

    def panel(item: tuple[Sample, bool]) -> np.ndarray:
        sample, is_labelled = item
        radiograph = read_radiograph(sample.source)
        picture = Picture(radiograph.pixels, _SHEET_WIDTH, 480)
        draw_labels(picture, sample, colours)
        names = sorted({defect.name for defect in sample.defects})
        state = "" if names else f"{SOUND}  " if is_labelled else "UNLABELLED  "
        notes = [(sample.source.stem, (170, 170, 170)), (str(radiograph.polarity), (170, 170, 170))]
        legend = [(name, colours[name]) for name in names]
        title = f"{'SIMULATED  ' * sample.simulated}{state}{sample.split or ''}".strip()
        return picture.titled(title, legend + notes, width=max(picture.pixels.shape[1], 200))

    pages: list[list[np.ndarray]] = [[]]
    for image in map_in_threads(panel, [item for item in chain(*kinds.values()) if item in chosen], "Drawing"):
        if pages[-1] and sum(each.shape[0] * each.shape[1] for each in (*pages[-1], image)) > _SHEET_AREA:
            pages.append([])
        pages[-1].append(image)
    paths = [folder / f"gallery_{number:02d}.png" for number, page in enumerate(pages, 1) if page]
    for path, page in zip(paths, pages, strict=False):
        save_png(path, sheet(page, _SHEET_WIDTH))
    return paths
