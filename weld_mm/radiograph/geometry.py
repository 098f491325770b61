"""Boxes and outlines. A box is (x1, y1, x2, y2) on pixel edges; an outline is (N, 2) points."""

from typing import Annotated

import cv2
import numpy as np
from msgspec import Meta

Box = tuple[float, float, float, float]
# As a file may state it: far past any film, but neither endless nor "nan".
Coordinate = Annotated[float, Meta(ge=-1e7, le=1e7)]


def box_areas(boxes: np.ndarray) -> np.ndarray:
    return np.maximum(boxes[..., 2] - boxes[..., 0], 0) * np.maximum(boxes[..., 3] - boxes[..., 1], 0)


def intersect(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Broadcasts. Boxes that do not meet give a box without area."""
    return np.concatenate(
        [np.maximum(first[..., :2], second[..., :2]), np.minimum(first[..., 2:], second[..., 2:])], axis=-1
    )


def box_iou(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """(N, 4) and (M, 4) → (N, M)."""
    # Side by side, since numpy is slow along an axis of two.
    (left, top, right, bottom), (x1, y1, x2, y2) = first.T[..., None], np.ascontiguousarray(second.T)
    shared = np.maximum(np.minimum(right, x2) - np.maximum(left, x1), 0)
    shared *= np.maximum(np.minimum(bottom, y2) - np.maximum(top, y1), 0)
    return shared / np.maximum(box_areas(first)[:, None] + box_areas(second)[None] - shared, 1e-12)


def extent(points: np.ndarray) -> Box:
    (x1, y1), (x2, y2) = points.min(axis=0).tolist(), points.max(axis=0).tolist()
    return x1, y1, x2, y2


def corners(box: Box) -> np.ndarray:
    x1, y1, x2, y2 = box
    return np.array([[x1, y1], [x2, y1], [x2, y2], [x1, y2]], np.float64)


def clip_outline(outline: np.ndarray, window: Box) -> np.ndarray:
    """The part of a polygon inside a window, cut along one side after another. It may be empty."""
    for side, limit in enumerate(window):
        depth = (outline[:, side % 2] - limit) * (1 if side < 2 else -1)
        inside = depth >= 0
        if inside.all():
            continue
        following = np.arange(1, len(outline) + 1) % len(outline)
        crossing = np.flatnonzero(inside != inside[following])
        start, end = outline[crossing], outline[following[crossing]]
        share = depth[crossing] / (depth[crossing] - depth[following[crossing]])
        cuts = start + share[:, None] * (end - start)
        cuts[:, side % 2] = limit
        kept = np.flatnonzero(inside)
        outline = np.concatenate([outline[kept], cuts])[np.argsort(np.concatenate([kept, crossing + 0.5]))]
    return outline


def region_outlines(mask: np.ndarray) -> list[np.ndarray]:
    """One outline for each 8-connected region, along its pixels' outer edges."""
    count, labels, stats, _ = cv2.connectedComponentsWithStats(mask.astype(np.uint8), connectivity=8)
    outlines = []
    for label in range(1, count):
        x, y, width, height = stats[label, :4]
        region = (labels[y : y + height, x : x + width] == label).astype(np.uint8)
        # OpenCV traces pixel centres; at twice the size they round to the pixels' corners.
        doubled = region.repeat(2, axis=0).repeat(2, axis=1)
        traced = cv2.findContours(doubled, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0][0][:, 0]
        points = (traced + 1) // 2 + (x, y)
        outlines.append(points[(points != np.roll(points, 1, axis=0)).any(axis=1)].astype(np.float64))
    return outlines


def turned(points: np.ndarray, radians: float) -> np.ndarray:
    """Turned about their mean, clockwise as an image is shown."""
    centre, cos, sin = points.mean(axis=0), np.cos(radians), np.sin(radians)
    return (points - centre) @ np.array([[cos, sin], [-sin, cos]]) + centre
