"""Augmentation of prepared films, in float32 and without clipping."""

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from mmcv.transforms import BaseTransform
from mmdet.registry import TRANSFORMS
from mmdet.structures.bbox import HorizontalBoxes

from weld_mm.detection.films import PreparedFilm
from weld_mm.radiograph.conditioning import NEUTRAL
from weld_mm.radiograph.geometry import box_areas, clip_outline, extent, intersect

_LEAST_SHARE = 0.3  # of a cut defect's box; a smaller rest is no fair example,
_LEAST_LENGTH = 24  # unless it is this long, as a piece of a crack is


@dataclass(frozen=True)
class Piece:
    """The `window` of a film that fills the `place` of a tile. Both are boxes."""

    film: PreparedFilm
    window: np.ndarray
    place: np.ndarray
    is_mirrored: np.ndarray

    def to_tile(self, points: np.ndarray) -> np.ndarray:
        shares = (points - self.window[:2]) / (self.window[2:] - self.window[:2])
        return self.place[:2] + np.where(self.is_mirrored, 1 - shares, shares) * (self.place[2:] - self.place[:2])

    def boxes_in_tile(self, boxes: np.ndarray) -> np.ndarray:
        return np.sort(self.to_tile(boxes.reshape(-1, 2, 2)), axis=1).reshape(-1, 4)


@TRANSFORMS.register_module()
class RandomTile(BaseTransform):
    """Cuts a tile out of `film`, and gives `img`, `gt_bboxes`, `gt_bboxes_labels` and the tile's `pieces`.

    Args:
        scale: The range of magnification.
        stretch: The most by which one axis is magnified more than the other, as a factor.
        shift: How far the tile may reach past the film's edge, as a share of its side.
        near_defect: The chance that a defect is put in view.
        mosaic: The chance that the tile is made of four pieces, three of them from other films.
        flip: The chances of a left-right and of a top-bottom mirror.
    """

    def __init__(
        self,
        scale: tuple[float, float] = (1.0, 1.0),
        stretch: float = 1.0,
        shift: float = 0.0,
        near_defect: float = 0.0,
        mosaic: float = 0.0,
        flip: tuple[float, float] = (0.0, 0.0),
    ) -> None:
        self.scale, self.stretch, self.shift = scale, stretch, shift
        self.near_defect, self.mosaic, self.flip = near_defect, mosaic, flip

    def transform(self, results: dict[str, Any]) -> dict[str, Any]:
        dataset, film = results.pop("dataset"), results.pop("film")
        size = dataset.input_size
        places = [(film, (0, 0, size, size))]
        if np.random.rand() < self.mosaic:
            x, y = np.random.randint(size // 4, 3 * size // 4, 2).tolist()
            films = [film, *map(dataset.film_of, np.random.randint(len(dataset), size=3))]
            places = list(zip(films, [(0, 0, x, y), (x, 0, size, y), (0, y, x, size), (x, y, size, size)], strict=True))
        scale = np.random.uniform(*self.scale) * self.stretch ** (np.random.uniform(-0.5, 0.5) * np.array([1, -1]))

        tile = np.empty((size, size, film.pixels.shape[2]), np.float32)
        pieces, all_boxes, all_labels = [], [], []
        for source, (x1, y1, x2, y2) in places:
            sides = np.array([x2 - x1, y2 - y1])
            window = self._window(source, np.maximum(np.round(sides / scale), 1).astype(int))
            piece = Piece(source, window, np.array([x1, y1, x2, y2]), np.random.rand(2) < self.flip)
            pixels = cv2.resize(_cut(source.pixels, window, dataset.pad_value), sides.tolist())
            for axis in np.flatnonzero(piece.is_mirrored).tolist():
                pixels = cv2.flip(pixels, 1 - axis)
            tile[y1:y2, x1:x2] = pixels.reshape(y2 - y1, x2 - x1, -1)
            boxes, labels = visible_boxes(source, window)
            pieces.append(piece)
            all_boxes.append(piece.boxes_in_tile(boxes))
            all_labels.append(labels)
        return results | {
            "img": tile if tile.shape[2] == 3 else cv2.cvtColor(tile, cv2.COLOR_GRAY2RGB),
            "pieces": pieces,
            "img_shape": (size, size),
            "ori_shape": (size, size),
            "scale_factor": (1.0, 1.0),
            "gt_bboxes": HorizontalBoxes(np.concatenate(all_boxes).astype(np.float32)),
            "gt_bboxes_labels": np.concatenate(all_labels),
            # MMDetection's assigners fail without these.
            "gt_ignore_flags": np.zeros(sum(map(len, all_labels)), bool),
        }

    def _window(self, film: PreparedFilm, sides: np.ndarray) -> np.ndarray:
        slack, margin = np.array(film.size) - sides, self.shift * sides
        low, high = np.minimum(slack, 0) - margin, np.maximum(slack, 0) + margin
        start = np.random.uniform(low, high)
        if len(film.boxes) and np.random.rand() < self.near_defect:
            index = np.random.randint(len(film.boxes))
            points = film.outlines[index][0] if film.outlines[index] else film.boxes[index].reshape(2, 2)
            point = points[np.random.randint(len(points))] if film.outlines[index] else np.random.uniform(*points)
            start = (point - np.random.uniform(0.1, 0.9, 2) * sides).clip(low, high)
        start = np.round(start).astype(int)
        return np.concatenate([start, start + sides])


def _cut(pixels: np.ndarray, window: np.ndarray, pad_value: float) -> np.ndarray:
    x1, y1, x2, y2 = window
    inside = pixels[max(y1, 0) : max(y2, 0), max(x1, 0) : max(x2, 0)]
    if inside.shape[:2] == (y2 - y1, x2 - x1):
        return inside
    padded = np.full((y2 - y1, x2 - x1, pixels.shape[2]), pad_value, pixels.dtype)
    padded[max(-y1, 0) :, max(-x1, 0) :][: inside.shape[0], : inside.shape[1]] = inside
    return padded


def visible_boxes(film: PreparedFilm, window: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The boxes and labels in a window. A cut defect's box is drawn anew round what is left of its outline."""
    parts = intersect(film.boxes, window)
    is_whole = (parts == film.boxes).all(axis=1)
    for index in np.flatnonzero(~is_whole & (box_areas(parts) > 0)):
        if film.outlines[index]:
            left = np.concatenate([clip_outline(outline, tuple(window)) for outline in film.outlines[index]])
            parts[index] = extent(left) if len(left) else 0
    sides = parts[:, 2:] - parts[:, :2]
    is_enough = (box_areas(parts) >= _LEAST_SHARE * box_areas(film.boxes)) | (sides.max(axis=1) >= _LEAST_LENGTH)
    kept = is_whole | (is_enough & (sides.min(axis=1) >= 1))
    return parts[kept], film.labels[kept]


@TRANSFORMS.register_module()
class RandomExposure(BaseTransform):
    """Scales every channel about mid-grey by a factor in `contrast`, and then about black by one in `brightness`."""

    def __init__(
        self, contrast: tuple[float, float] = (1.0, 1.0), brightness: tuple[float, float] = (1.0, 1.0)
    ) -> None:
        self.contrast, self.brightness = contrast, brightness

    def transform(self, results: dict[str, Any]) -> dict[str, Any]:
        contrast, brightness = np.random.uniform(*self.contrast), np.random.uniform(*self.brightness)
        results["img"] *= contrast * brightness
        results["img"] += NEUTRAL * (1 - contrast) * brightness
        return results
