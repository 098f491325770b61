"""Each film's result and pictures on disk, so that a run resumes and its memory stays flat."""

import hashlib
import json
import math
import re
import shutil
from collections.abc import Collection
from pathlib import Path
from typing import Any

import cv2
import msgspec
import numpy as np

from weld_mm import __version__
from weld_mm.files import make_results_folder, write_text
from weld_mm.inspection.indications import Film
from weld_mm.radiograph.image import Radiograph
from weld_mm.radiograph.polarity import Polarity

STORE_FOLDER = "report_files"
# The page knows these two as well.
PICTURE_SIDE, LEVEL_STEP = 2048, 4
_RESULT = "film.json"
_QUALITY = 92


def _as_json(content: Any) -> str:
    """Not by msgspec, which refuses a file name that is not valid Unicode."""
    return json.dumps(msgspec.to_builtins(content))


def key_of(*facts: Any, versioned: bool = True) -> str:
    """Changes with anything that would change a film's result."""
    return hashlib.sha256(_as_json([versioned and __version__, *facts]).encode()).hexdigest()[:20]


class Store:
    def __init__(self, out: Path) -> None:
        self.folder = out / STORE_FOLDER
        make_results_folder(self.folder)

    def has(self, key: str) -> bool:
        return (self.folder / key / _RESULT).exists()

    def read(self, key: str) -> Film:
        return msgspec.convert(json.loads((self.folder / key / _RESULT).read_bytes()), Film)

    def write(self, key: str, film: Film, radiograph: Radiograph) -> None:
        """The result comes last, and marks the film as finished."""
        (self.folder / key).mkdir(exist_ok=True)
        _write_pictures(radiograph, self.folder / key)
        write_text(self.folder / key / _RESULT, _as_json(film))

    def keep_only(self, keys: Collection[str]) -> None:
        for folder in self.folder.iterdir():
            if re.fullmatch("[0-9a-f]{20}", folder.name) and folder.name not in keys:
                shutil.rmtree(folder)


def _write_pictures(radiograph: Radiograph, folder: Path) -> None:
    """LEVEL_COLUMN_ROW.jpg: the film in squares, and again at each quarter of the size until one square holds it."""
    # As the file shows it, with room at both ends for the darkest voids and the brightest bead.
    gain, black = (-0.7, 217) if radiograph.polarity is Polarity.VOIDS_BRIGHT else (0.7, 38)
    pixels: np.ndarray = cv2.addWeighted(radiograph.levels, gain, radiograph.levels, 0, black, dtype=cv2.CV_8U)
    for level in range(10):
        for top in range(0, pixels.shape[0], PICTURE_SIDE):
            for left in range(0, pixels.shape[1], PICTURE_SIDE):
                square = pixels[top : top + PICTURE_SIDE, left : left + PICTURE_SIDE]
                content = cv2.imencode(".jpg", square, [cv2.IMWRITE_JPEG_QUALITY, _QUALITY])[1]
                (folder / f"{level}_{left // PICTURE_SIDE}_{top // PICTURE_SIDE}.jpg").write_bytes(content)
        if max(pixels.shape) <= PICTURE_SIDE:
            return
        size = [math.ceil(side / LEVEL_STEP) for side in pixels.shape[::-1]]
        whole = cv2.copyMakeBorder(
            pixels, 0, -len(pixels) % LEVEL_STEP, 0, -pixels.shape[1] % LEVEL_STEP, cv2.BORDER_REPLICATE
        )
        pixels = cv2.resize(whole, size, interpolation=cv2.INTER_AREA)
