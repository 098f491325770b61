"""The one record type that every label format becomes."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path

import numpy as np

from weld_mm.errors import UserError
from weld_mm.radiograph.geometry import Box
from weld_mm.radiograph.image import Header, PixelSize, Source

SPLITS = ("train", "val", "test")


class Extent(StrEnum):
    """How closely a label places its defect."""

    BOX = "box"
    SPAN = "span"  # somewhere in a stretch of the weld; the box has the film's full height
    IMAGE = "image"  # somewhere in the image, as with a class folder; the box is the whole image


@dataclass(frozen=True, slots=True, eq=False)
class Defect:
    name: str
    box: Box
    outlines: tuple[np.ndarray, ...] = ()
    extent: Extent = Extent.BOX


@dataclass(frozen=True, slots=True, eq=False)
class Sample:
    """One radiograph and its labels, in upright pixels. A labelled sample without defects is sound."""

    source: Source
    header: Header
    defects: tuple[Defect, ...] = ()
    split: str | None = None
    # The film that this image is, or was cut from, where its name or its labels say so.
    film: str | None = None
    simulated: bool = False

    @property
    def size(self) -> tuple[int, int]:
        return self.header.width, self.header.height

    @property
    def pixel_size(self) -> PixelSize | None:
        return self.source.facts.scale(self.header.pixel_size)

    @property
    def boxes(self) -> np.ndarray:
        return np.array([defect.box for defect in self.defects], np.float64).reshape(-1, 4)


class Finding(StrEnum):
    """Why something in a folder was not used as it stood."""

    UNREADABLE = "unreadable"
    BAD_LABELS = "bad_labels"
    UNLABELLED = "unlabelled"
    ORPHANS = "orphans"
    SKIPPED = "skipped"
    CLIPPED = "clipped"
    NOT_IMAGES = "not_images"
    OTHER_FILES = "other_files"


FINDING_TITLES = {
    Finding.UNREADABLE: "Unreadable images",
    Finding.BAD_LABELS: "Unusable label files",
    Finding.UNLABELLED: "Images without labels, left out (--unlabelled sound counts them as sound)",
    Finding.ORPHANS: "Labels or table rows without an image",
    Finding.SKIPPED: "Skipped labels",
    Finding.CLIPPED: "Labels clipped to their image",
    Finding.NOT_IMAGES: "DICOM files that hold no image",
    Finding.OTHER_FILES: "Other files, not read",
}


class Findings(defaultdict[Finding, list[str]]):
    """For each kind, one line for each case. The line starts with the file's path."""

    def __missing__(self, kind: Finding) -> list[str]:
        return self.setdefault(kind, [])

    def describe(self, most: int = 5, without_faults: bool = False) -> list[str]:
        lines = []
        for kind, title in FINDING_TITLES.items():
            if self[kind] and not (without_faults and kind is Finding.UNREADABLE):
                lines += [f"{title}: {len(self[kind])}", *listed(self[kind], most)]
        return lines

    def refuse_faults(self) -> None:
        """Going on without a file that is damaged would hide its defects."""
        if faults := self[Finding.UNREADABLE] + self[Finding.BAD_LABELS]:
            more = f" ({len(faults) - 1} more; `weld-mm data check` lists them.)" if len(faults) > 1 else ""
            raise UserError(faults[0] + more)


def listed(cases: list[str], most: int) -> list[str]:
    return [f"  {case}" for case in cases[:most]] + [f"  and {len(cases) - most} more"] * (len(cases) > most)


@dataclass
class Dataset:
    roots: list[Path]
    formats: list[str] = field(default_factory=list)
    samples: list[Sample] = field(default_factory=list)
    unlabelled: list[Sample] = field(default_factory=list)
    findings: Findings = field(default_factory=Findings)

    @property
    def classes(self) -> list[str]:
        return list(defect_counts(self.samples))

    @property
    def name(self) -> str:
        return ", ".join(map(str, self.roots))

    def require_usable(self) -> None:
        self.findings.refuse_faults()
        if not self.samples:
            what = f"{len(self.unlabelled)} images, but no labels for them" if self.unlabelled else "no images"
            raise UserError(f"{self.name} holds {what}. `weld-mm data check` shows what is there.")

    def require_boxes(self) -> None:
        self.require_usable()
        for sample in self.samples:
            if any(defect.extent is not Extent.BOX for defect in sample.defects):
                raise UserError(f"The labels of {sample.source} name its defects, but a detector needs their boxes.")


def defect_counts(samples: Iterable[Sample]) -> dict[str, int]:
    """By class, in the order of the names, so that nothing depends on a file's order or ids."""
    return dict(sorted(Counter(defect.name for sample in samples for defect in sample.defects).items()))
