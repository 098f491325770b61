"""Pictures of a radiograph with boxes on it."""

import colorsys
import math
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from weld_mm.files import atomic_path
from weld_mm.radiograph.geometry import Box
from weld_mm.radiograph.levels import scale_levels

Colour = tuple[int, int, int]  # blue, green, red
_FONT = cv2.FONT_HERSHEY_SIMPLEX
_BAR = 24


def class_colour(index: int) -> Colour:
    red, green, blue = colorsys.hsv_to_rgb((0.08 + index * 0.382) % 1, 0.9, 1)
    return round(255 * blue), round(255 * green), round(255 * red)


class Picture:
    """A radiograph as the file shows it, scaled to fit; marks are given in the radiograph's own pixels."""

    def __init__(self, pixels: np.ndarray, max_width: int, max_height: int, max_zoom: float = 1) -> None:
        height, width = pixels.shape
        self.scale = min(max_width / width, max_height / height, max_zoom)
        size = max(1, round(width * self.scale)), max(1, round(height * self.scale))
        levels = cv2.resize(scale_levels(pixels), size, interpolation=cv2.INTER_AREA)
        # Room at both ends, so that the darkest voids and the brightest bead keep their detail.
        self.pixels = cv2.cvtColor((levels * 0.8 + 28).clip(0, 255).astype(np.uint8), cv2.COLOR_GRAY2BGR)

    def mark(self, box: Box, colour: Colour, text: str = "", outlines: Sequence[np.ndarray] = ()) -> None:
        x1, y1 = (math.floor(value * self.scale) - 1 for value in box[:2])
        x2, y2 = (math.ceil(value * self.scale) for value in box[2:])
        bottom, right = self.pixels.shape[0] - 1, self.pixels.shape[1] - 1
        cv2.rectangle(self.pixels, (max(x1, 0), max(y1, 0)), (min(x2, right), min(y2, bottom)), colour)
        for outline in outlines:
            cv2.polylines(self.pixels, [(outline * self.scale).round().astype(np.int32)], True, colour)
        if text:
            cv2.putText(self.pixels, text, (max(x1, 2), max(y1 - 3, 12)), _FONT, 0.4, colour, 1, cv2.LINE_AA)

    def caption(self, text: str) -> None:
        self.pixels[-18:] //= 3
        cv2.putText(self.pixels, text, (4, len(self.pixels) - 6), _FONT, 0.4, (255, 255, 255), 1, cv2.LINE_AA)

    def titled(self, title: str, legend: Sequence[tuple[str, Colour]] = (), width: int = 0) -> np.ndarray:
        """The picture under a bar of text, widened to `width` or else to the text."""
        parts = [(title, (255, 255, 255)), *legend]
        starts = np.cumsum([4] + [cv2.getTextSize(text, _FONT, 0.45, 1)[0][0] + 14 for text, _ in parts])
        margin = max(0, (width or int(starts[-1])) - self.pixels.shape[1])
        canvas = cv2.copyMakeBorder(self.pixels, _BAR, 0, 0, margin, cv2.BORDER_CONSTANT, value=(0, 0, 0))
        for (text, colour), start in zip(parts, starts, strict=False):
            cv2.putText(canvas, text, (int(start), _BAR - 7), _FONT, 0.45, colour, 1, cv2.LINE_AA)
        return canvas


def sheet(panels: Sequence[np.ndarray], max_width: int) -> np.ndarray:
    """Lays panels out like words on a page."""
    gap, x, y, row_height = 6, 0, 0, 0
    places = []
    for panel in panels:
        if x and x + panel.shape[1] > max_width:
            x, y, row_height = 0, y + row_height + gap, 0
        places.append((x, y, x + panel.shape[1], y + panel.shape[0]))
        x, row_height = x + panel.shape[1] + gap, max(row_height, panel.shape[0])
    canvas = np.full((y + row_height, max(place[2] for place in places), 3), 32, np.uint8)
    for panel, (x1, y1, x2, y2) in zip(panels, places, strict=True):
        canvas[y1:y2, x1:x2] = panel
    return canvas


def encode_png(pixels: np.ndarray) -> bytes:
    """For `Path.write_bytes`: OpenCV's own writer cannot open every Windows path."""
    return cv2.imencode(".png", pixels)[1].tobytes()


def save_png(path: Path, pixels: np.ndarray) -> None:
    with atomic_path(path) as partial:
        partial.write_bytes(encode_png(pixels))
