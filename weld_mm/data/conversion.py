"""Copies a data set into a new COCO or YOLO folder."""

import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import tifffile

from weld_mm.data.film_table import write_film_table
from weld_mm.data.naming import film_of_tile
from weld_mm.data.records import Dataset, Sample
from weld_mm.data.writing import write_coco_labels, write_yolo_labels
from weld_mm.errors import UserError
from weld_mm.files import new_folder, unique_stem
from weld_mm.progress import with_progress
from weld_mm.radiograph.drawing import encode_png
from weld_mm.radiograph.image import Source
from weld_mm.radiograph.reading import read_radiograph

_COMMON_SUFFIXES = {".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff"}


def refuse_inside(destination: Path, dataset: Dataset) -> None:
    for root in dataset.roots:
        if destination.resolve().is_relative_to(root.resolve()):
            raise UserError(
                f"{destination} lies in {root}, which would then hold its images twice. Choose another folder."
            )


def convert(dataset: Dataset, destination: Path, to_format: str) -> None:
    dataset.require_usable()
    refuse_inside(destination, dataset)
    is_split = any(sample.split for sample in dataset.samples)
    taken: dict[str | None, set[str]] = {}
    with new_folder(destination) as folder:
        written = []
        for sample in with_progress(dataset.samples, "Copying images"):
            split = sample.split or ("train" if is_split else None)
            images = folder / "images" / (split or "")
            images.mkdir(parents=True, exist_ok=True)
            source = _place_image(sample, images, unique_stem(sample.source.stem, taken.setdefault(split, set())))
            film = sample.film or (None if sample.source.frame is None else sample.source.path.stem)
            # YOLO has no place for a film's name. As a weld's name it keeps the same images together.
            if to_format == "yolo" and film != film_of_tile(source.path.stem):
                source = replace(source, facts=replace(source.facts, weld=source.facts.weld or film))
            written.append(replace(sample, source=source, split=split, film=film))
        (write_yolo_labels if to_format == "yolo" else write_coco_labels)(folder, written, dataset.classes)
        write_film_table(folder, written)


def _place_image(sample: Sample, folder: Path, stem: str) -> Source:
    """A byte-for-byte copy where other tools would read the same pixels; else a lossless upright image."""
    source = sample.source
    if source.path.suffix.lower() in _COMMON_SUFFIXES and source.frame is None and sample.header.orientation == 1:
        return Source(Path(shutil.copyfile(source.path, folder / f"{stem}{source.path.suffix}")), facts=source.facts)
    radiograph = read_radiograph(source)
    is_whole_numbers = radiograph.pixels.dtype in (np.uint8, np.uint16)
    path = folder / f"{stem}{'.png' if is_whole_numbers else '.tif'}"
    if is_whole_numbers:
        path.write_bytes(encode_png(radiograph.pixels))
    else:
        tifffile.imwrite(path, radiograph.pixels)
    # What the old file's header said goes into the film table, which holds one pixel size for both axes.
    size = source.facts.pixel_size or sample.header.pixel_size
    polarity = radiograph.polarity if radiograph.polarity_source != "assumed" else None
    return Source(
        path, facts=replace(source.facts, pixel_size=size if size and size.x == size.y else None, polarity=polarity)
    )
