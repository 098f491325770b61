"""Fits the labels that a file states to the image that it means."""

import numpy as np

from weld_mm.data.formats.entries import Entry, Shape
from weld_mm.data.records import Defect, Extent, Finding, Findings
from weld_mm.data.vocabulary import SOUND, meaning
from weld_mm.errors import UserError
from weld_mm.radiograph.geometry import clip_outline, extent
from weld_mm.radiograph.image import Header
from weld_mm.radiograph.orientation import swaps_axes, upright_points


def fit_defects(
    entry: Entry, header: Header, names: dict[str, str | None], findings: Findings
) -> tuple[Defect, ...] | None:
    """The entry's defects in upright pixels. None where none is left, yet the image cannot be called sound."""
    defects, incomplete = [], entry.incomplete
    for shape in entry.shapes:
        name = names[shape.name]
        if name == "":
            raise UserError(f"{entry.label_file} gives a label on {entry.image.name} no class name.")
        if name is None:
            findings[Finding.SKIPPED].append(f"{entry.label_file}: {shape.name} on {entry.image.name} is dropped")
            # A dropped box leaves the rest of its image labelled; a dropped class of the whole image does not.
            incomplete |= shape.extent is not Extent.BOX
        elif meaning(name) == SOUND:
            if shape.extent is Extent.BOX:
                findings[Finding.SKIPPED].append(f"{entry.label_file}: {name} on {entry.image.name} is no defect")
        elif defect := _fit(name, shape, entry, header, findings):
            defects.append(defect)
        else:
            findings[Finding.SKIPPED].append(f"{entry.label_file}: {name} lies outside {entry.image.name}")
            incomplete = True
    return None if incomplete and not defects else tuple(defects)


def _fit(name: str, shape: Shape, entry: Entry, header: Header, findings: Findings) -> Defect | None:
    size = header.width, header.height
    whole = (0.0, 0.0, float(header.width), float(header.height))
    if shape.points is None:
        return Defect(name, whole, extent=shape.extent)

    def in_pixels(points: np.ndarray) -> np.ndarray:
        if entry.normalised:
            return points * size
        # Labelling tools show an image upright, unless the size that they wrote down says otherwise.
        if swaps_axes(header.orientation) and entry.stated_size == size[::-1] != size:
            return upright_points(points, header.orientation, size)
        return points

    stated = extent(in_pixels(shape.points))
    x1, y1, x2, y2 = max(stated[0], 0), max(stated[1], 0), min(stated[2], whole[2]), min(stated[3], whole[3])
    if x1 > x2 or y1 > y2 or x1 >= header.width or y1 >= header.height:
        return None
    if max(abs(before - after) for before, after in zip(stated, (x1, y1, x2, y2), strict=True)) > 1:
        findings[Finding.CLIPPED].append(f"{entry.label_file}: {name} on {entry.image.name}")
    # A box drawn along a line still marks a defect.
    x1, y1 = min(x1, whole[2] - 1) if x2 - x1 < 1 else x1, min(y1, whole[3] - 1) if y2 - y1 < 1 else y1
    clipped = (clip_outline(in_pixels(outline), whole) for outline in shape.outlines)
    outlines = tuple(outline for outline in clipped if len(outline) >= 3)
    return Defect(name, (x1, y1, max(x2, x1 + 1), max(y2, y1 + 1)), outlines, shape.extent)
