"""Cuts labelled films into tiles of one class each, for a classifier."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, zip_longest
from pathlib import Path
from urllib.parse import quote

import cv2
import numpy as np

from weld_mm.data.conversion import refuse_inside
from weld_mm.data.film_table import write_film_table
from weld_mm.data.records import Dataset, Extent, Sample
from weld_mm.data.vocabulary import SOUND, find_class
from weld_mm.errors import UserError
from weld_mm.files import new_folder, unique_stem
from weld_mm.progress import with_progress
from weld_mm.radiograph.drawing import encode_png
from weld_mm.radiograph.geometry import box_areas, clip_outline, intersect
from weld_mm.radiograph.image import Header, Radiograph, Source
from weld_mm.radiograph.levels import scale_levels
from weld_mm.radiograph.polarity import Polarity
from weld_mm.radiograph.reading import read_radiograph
from weld_mm.radiograph.tiling import tile_windows
from weld_mm.radiograph.weld_line import WeldLine, best_weld_line


@dataclass(frozen=True)
class _Cell:
    sample: Sample
    name: str
    x: int
    y: int | None  # None until the film is read, where the labels give no height


@dataclass
class CuttingReport:
    written: Counter[str] = field(default_factory=Counter)
    films: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    dropped: Counter[str] = field(default_factory=Counter)
    skipped_films: list[str] = field(default_factory=list)


def cut_tiles(
    dataset: Dataset, destination: Path, size: int, classes: Sequence[str], per_class: int | None, seed: int
) -> CuttingReport:
    """Writes class folders. A tile's name holds its film and its place; its grey levels are the film's own."""
    dataset.require_usable()
    refuse_inside(destination, dataset)
    report = CuttingReport()
    cells = _choose([c for s in dataset.samples for c in _cells(s, size, classes, report)], per_class, seed, report)
    if not cells:
        raise UserError(f"No {size} px tile can be cut from {dataset.name}: its images are smaller, or have no boxes.")
    by_sample = defaultdict(list)
    for cell in cells:
        by_sample[cell.sample].append(cell)

    tiles = []
    taken: set[str] = set()
    with new_folder(destination) as folder:
        for sample, own in with_progress(by_sample.items(), "Cutting tiles"):
            radiograph = read_radiograph(sample.source)
            pixels = _voids_dark(radiograph)
            film = sample.film or sample.source.path.stem
            facts = replace(sample.source.facts, polarity=Polarity.VOIDS_DARK)
            for cell, y in zip(own, _rows(own, pixels, size), strict=True):
                stem = unique_stem(f"{_file_name(film)}_x{cell.x}_y{y}", taken)
                path = folder / (sample.split or "") / _file_name(cell.name) / f"{stem}.png"
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(encode_png(pixels[y : y + size, cell.x : cell.x + size]))
                tiles.append(Sample(Source(path, facts=facts), Header(size, size)))
                report.written[cell.name] += 1
                report.films[cell.name].add(film)
        write_film_table(folder, tiles)
    return report


def _file_name(text: str) -> str:
    """A name from a label file must not become a path."""
    return (
        "".join(quote(char, safe="") if char in '<>:"/\\|?*' or char < " " else char for char in text).strip(". ")
        or "_"
    )


def _cells(sample: Sample, size: int, classes: Sequence[str], report: CuttingReport) -> Iterator[_Cell]:
    width, height = sample.size
    extents = {defect.extent for defect in sample.defects}
    if Extent.IMAGE in extents or min(width, height) < size:
        why = "its labels give no place on the film" if Extent.IMAGE in extents else "it is smaller than a tile"
        report.skipped_films.append(f"{sample.source}: {why}")
        return
    has_boxes = Extent.BOX in extents
    along_weld = np.array([(x, 0, x + size, height) for x in range(0, width - size + 1, size)])
    for window in tile_windows(width, height, size, 0) if has_boxes else along_weld:
        touched, shown = classes_in(sample, window)
        name = next(iter(touched), SOUND)
        if len(touched) > 1:
            report.dropped["mixed classes"] += 1
        elif touched != shown:
            report.dropped["too little of the defect, or none for certain"] += 1
        elif touched and classes and find_class(name, classes) is None:
            report.dropped["another class"] += 1
        else:
            yield _Cell(sample, name, int(window[0]), int(window[1]) if has_boxes else None)


def classes_in(sample: Sample, window: np.ndarray) -> tuple[set[str], set[str]]:
    """The classes that may lie in the window, and those that surely show in it."""
    touched, shown = set(), set()
    parts = intersect(sample.boxes, window)
    for index in np.flatnonzero(box_areas(parts) > 0):
        defect, part = sample.defects[index], parts[index]
        if defect.outlines:
            inside = np.concatenate([clip_outline(outline, tuple(window)) for outline in defect.outlines])
            if not len(inside):
                continue
            part = np.concatenate([inside.min(axis=0), inside.max(axis=0)])
        touched.add(defect.name)
        side, longest = window[2] - window[0], (part[2:] - part[:2]).max()
        if defect.extent is Extent.SPAN:
            is_shown = part[2] - part[0] >= side
        else:
            is_shown = box_areas(part) >= box_areas(np.array(defect.box)) / 2 or longest >= side / 3
        if is_shown:
            shown.add(defect.name)
    return touched, shown


def _choose(cells: list[_Cell], per_class: int | None, seed: int, report: CuttingReport) -> list[_Cell]:
    """Up to `per_class` of each class, taken from its films in turn."""
    by_class: dict[str, dict[Sample, list[_Cell]]] = defaultdict(lambda: defaultdict(list))
    for index in np.random.default_rng(seed).permutation(len(cells)):
        by_class[cells[index].name][cells[index].sample].append(cells[index])
    chosen = []
    for films in by_class.values():
        chosen += [cell for cell in chain(*zip_longest(*films.values())) if cell][:per_class]
    if len(chosen) < len(cells):
        report.dropped[f"more than {per_class} of the class"] += len(cells) - len(chosen)
    return chosen


def _voids_dark(radiograph: Radiograph) -> np.ndarray:
    pixels, invert = radiograph.pixels, radiograph.polarity is Polarity.VOIDS_BRIGHT
    if pixels.dtype in (np.uint8, np.uint16):
        return ~pixels if invert else pixels
    return ((scale_levels(pixels, invert) + 384) * 64).clip(0, 65535).astype(np.uint16)


def _rows(cells: list[_Cell], pixels: np.ndarray, size: int) -> list[int]:
    """Each tile's top row. Without a labelled height, the tile goes where the bead's darkest detail is."""
    if all(cell.y is not None for cell in cells):
        return [cell.y or 0 for cell in cells]
    levels = scale_levels(pixels)
    height, width = levels.shape
    line = best_weld_line(levels, degrees=(0,)) or WeldLine(np.array([[0, height / 2], [width, height / 2]]), height)
    bead_width = line.width
    tops = []
    for cell in cells:
        centre = round(np.interp(cell.x + size / 2, *line.points.T))
        top, bottom = max(0, round(centre - bead_width / 2)), round(centre + bead_width / 2) + 1
        if cell.name != SOUND:
            strip = levels[:, cell.x : cell.x + size]
            # A black top-hat, unlike a band pass, does not answer to the bead's own edges.
            detail = cv2.morphologyEx(
                cv2.GaussianBlur(strip, (0, 0), 2), cv2.MORPH_BLACKHAT, np.ones((41, 1), np.uint8)
            )
            darkest = top + int((detail[top:bottom] ** 3).sum(axis=1).argmax())
            # No further from the centre line than it takes to show that detail well.
            centre = int(np.clip(centre, darkest - size // 4, darkest + size // 4))
        tops.append(int(np.clip(centre - size // 2, 0, len(levels) - size)))
    return tops
