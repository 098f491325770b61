"""Labels as a file states them, before they are fitted to their image."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from weld_mm.data.folder import Folder
from weld_mm.data.records import Extent, Finding, Findings
from weld_mm.errors import UserError


@dataclass(frozen=True, slots=True)
class Shape:
    name: str
    # (N, 2) points whose extent is the box; None for the whole image.
    points: np.ndarray | None = None
    outlines: tuple[np.ndarray, ...] = ()
    extent: Extent = Extent.BOX

    @classmethod
    def outlined(cls, name: str, outline: np.ndarray) -> "Shape":
        return cls(name, outline, (outline,))


@dataclass(slots=True)
class Entry:
    label_file: Path
    image: Path
    shapes: list[Shape] = field(default_factory=list)
    frame: int | None = None
    # The image's (width, height) according to the label file.
    stated_size: tuple[int, int] | None = None
    # Whether the points are fractions of the image's sides.
    normalised: bool = False
    split: str | None = None
    film: str | None = None
    simulated: bool = False
    # True where a defect was labelled in a way that could not be used, so that the image is not sound.
    incomplete: bool = False


@contextmanager
def reading(label_file: Path, findings: Findings) -> Iterator[None]:
    """Records a faulty label file and goes on, so that one check names them all."""
    try:
        yield
    except UserError as error:
        findings[Finding.BAD_LABELS].append(str(error))
    except OSError as error:
        findings[Finding.BAD_LABELS].append(f"{label_file} cannot be read: {error.strerror}")


def paired_images(folder: Folder, label_file: Path, findings: Findings, written_name: str = "") -> list[Path]:
    """For a format with a label file for each image: its namesake or, failing that, the image that it names."""
    images = folder.images_for(label_file, label_file.stem)
    if not images and written_name:
        images = folder.images_for(label_file, written_name)
    if not images:
        findings[Finding.ORPHANS].append(str(label_file))
    return images


def model_output(where: object) -> UserError:
    return UserError(
        f"{where} holds a model's calls (they carry scores), not labels that a person has reviewed. "
        "Training on them would teach the model its own misses."
    )
