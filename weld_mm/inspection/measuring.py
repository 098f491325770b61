"""Finds an indication's shape inside its box, and measures along it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.polynomial import polynomial

from weld_mm.radiograph.geometry import corners

_EDGE = 3  # px; an indication this near the film's edge may go on beyond it
# The outline is drawn at this share of the deepest part. An inspector measures a pore to its faintest visible edge,
# so for a compact shape the share is lowered as far as the grain allows.
_DEPTH_SHARE, _LEAST_DEPTH_SHARE = 0.35, 0.1
_WIDEST, _RIM, _LARGE_PORE = 151, 4, 20  # px
_LEAST_COVER = 0.6  # of the box's longer side, below which the shape is taken to have been lost in the grain
_SLENDER = 3
_MOST_PIECES = 24
_QUADRATIC = np.add.outer(range(3), range(3)) <= 2


@dataclass(frozen=True)
class Shape:
    outline: np.ndarray
    length: float
    width: float
    is_cut: bool


def measure(
    levels: np.ndarray, box: np.ndarray, scale: np.ndarray, look: bool = True, outlines: Sequence[np.ndarray] = ()
) -> Shape:
    """`scale` is a pixel's width and height in the unit wanted.

    Without `outlines` the shape is looked for in the levels, and where none shows, the box is measured.
    """
    sides, size = box[2:] - box[:2], np.array(levels.shape[::-1])
    is_cut = bool((box[:2] <= _EDGE).any() or (box[2:] >= size - _EDGE).any())
    pixels = _inside(outlines) if outlines else np.zeros((0, 2), int)
    is_large_pore = sides.min() >= _LARGE_PORE and _is_compact(box) and len(pixels) > 0.6 * sides.prod()
    if look and not outlines:
        pixels = _pixels_of(levels, box)
    # A network draws a pore at a quarter of its depth, which makes a large one too small.
    elif look and is_large_pore and len(pixels) < len(seen := _pixels_of(levels, box)) < 1.5 * len(pixels):
        pixels = seen
    if not len(pixels) or np.ptp(pixels[:, sides.argmax()]) + 1 < _LEAST_COVER * sides.max():
        short, long = np.sort(sides * scale).tolist()
        # A slender one may run from corner to corner, and must not be made shorter than it is.
        return Shape(corners(tuple(box)), math.hypot(short, long) if long > 2 * short else long, short, is_cut)
    is_cut |= bool((pixels == 0).any() or (pixels == size - 1).any())
    return Shape(*_along_itself(pixels + 0.5, scale), is_cut)


def _is_compact(box: np.ndarray) -> bool:
    short, long = np.sort(box[2:] - box[:2]).tolist()
    return long < min(2.5 * short, _WIDEST)


def _inside(outlines: Sequence[np.ndarray]) -> np.ndarray:
    """(N, 2) columns and rows of the pixels whose centres lie in the outlines."""
    points = np.concatenate(outlines)
    corner = np.floor(points.min(axis=0)).astype(int)
    # OpenCV also fills the points on an outline. At twice the size those are the pixels' corners, and are skipped.
    canvas = np.zeros(2 * (np.ceil(points.max(axis=0)).astype(int) - corner)[::-1] + 1, np.uint8)
    for outline in outlines:
        cv2.fillPoly(canvas, [np.round(2 * (outline - corner)).astype(np.int32)], 1)
    return np.argwhere(canvas[1::2, 1::2])[:, ::-1] + corner


def _pixels_of(levels: np.ndarray, box: np.ndarray) -> np.ndarray:
    """(N, 2) columns and rows of the void, or of the dense inclusion, that fills the box."""
    short, size = float((box[2:] - box[:2]).min()), levels.shape[::-1]
    is_compact = _is_compact(box)
    margin, reach = min(2 + 0.15 * short, 8), min(2 * round(0.7 * short) + 7, _WIDEST)

    def grown(by: float) -> np.ndarray:
        return np.concatenate([np.floor(box[:2] - by), np.ceil(box[2:] + by)]).clip(0, size * 2).astype(int)

    around, inner = grown(margin + _RIM if is_compact else reach * 0.7), grown(margin)
    x1, y1, x2, y2 = inner - np.tile(around[:2], 2)
    if x1 >= x2 or y1 >= y2:
        return np.zeros((0, 2), int)
    patch = levels[around[1] : around[3], around[0] : around[2]]
    patch = cv2.GaussianBlur(patch, (0, 0), np.clip(short / 14, 0.8, 1.5))
    if is_compact:
        background, grain = _surface_through_rim(patch)
        dark = (background - patch)[y1:y2, x1:x2]
        depth = -dark if -dark.min() > 2 * dark.max() else dark
    else:
        # The grain's peaks would lift the background, so it is taken from a smoother copy.
        closed = cv2.morphologyEx(cv2.blur(patch, (5, 5)), cv2.MORPH_CLOSE, np.ones((reach, reach), np.uint8))
        depth, grain = (closed - patch)[y1:y2, x1:x2], math.inf
    floor = max(_value_at_share(depth, 0.1), 0)
    peak = _value_at_share(depth.max(axis=int(depth.shape[0] > depth.shape[1])), 0.8)
    if peak <= floor:
        return np.zeros((0, 2), int)
    edge = floor + np.clip(4 * grain / (peak - floor), _LEAST_DEPTH_SHARE, _DEPTH_SHARE) * (peak - floor)
    _, labels, stats, _ = cv2.connectedComponentsWithStats((depth > edge).astype(np.uint8))
    # A crack may show in pieces; specks of grain are not among them.
    is_kept = stats[:, cv2.CC_STAT_AREA] >= 0.15 * stats[1:, cv2.CC_STAT_AREA].max()
    is_kept[0] = False
    return np.argwhere(is_kept[labels])[:, ::-1] + inner[:2]


def _value_at_share(values: np.ndarray, share: float) -> float:
    """`np.quantile` takes longer to start than this takes to finish, and a film may have hundreds of indications."""
    place = int(share * values.size)
    return float(np.partition(values, place, axis=None)[place])


def _surface_through_rim(patch: np.ndarray) -> tuple[np.ndarray, float]:
    """A quadratic one, since on a bead's flank a void's rim is not level; and the rim's deviation from it."""
    rows, columns = (np.linspace(-1, 1, side) for side in patch.shape)
    is_rim = np.ones(patch.shape, bool)
    is_rim[_RIM:-_RIM, _RIM:-_RIM] = False
    y, x = (axis[:: len(axis) // 150 | 1] for axis in np.nonzero(is_rim))
    terms = polynomial.polyvander2d(rows[y], columns[x], (2, 2)) * _QUADRATIC.ravel()
    factors = np.linalg.lstsq(terms.T @ terms, terms.T @ patch[y, x], rcond=1e-6)[0].reshape(3, 3)
    surface = polynomial.polyvander(rows, 2) @ factors @ polynomial.polyvander(columns, 2).T
    return surface, float((patch[y, x] - surface[y, x]).std())


def _along_itself(centres: np.ndarray, scale: np.ndarray) -> tuple[np.ndarray, float, float]:
    """The outline in pixels, and the length and the width, of the pixels with those centres."""
    points, pixel = centres * scale, float(scale.mean())
    middle = points.mean(axis=0)
    axes = np.linalg.eigh((points - middle).T @ (points - middle))[1][:, ::-1]
    along, across = ((points - middle) @ axes).T
    extent = np.ptp(along) + pixel
    # Area over extent is the mean width of a line, however it bends.
    pieces = min(int(extent / max(_SLENDER * len(points) * scale.prod() / extent, 8 * pixel)), _MOST_PIECES)
    if pieces < 2:
        outer = cv2.convexHull(centres.astype(np.float32))
        hull = cv2.convexHull((outer + corners((-0.5, -0.5, 0.5, 0.5))).reshape(-1, 2).astype(np.float32))
        return cv2.approxPolyDP(hull, 0.4, True)[:, 0].astype(np.float64), float(extent), float(np.ptp(across) + pixel)

    piece_of = ((along - along.min()) / extent * pieces).astype(int)
    parts = [piece_of == piece for piece in np.unique(piece_of)]
    spine = np.array([(np.median(along[part]), np.median(across[part])) for part in parts])
    ends = np.array([along.min() - pixel / 2, along.max() + pixel / 2])
    slopes = np.gradient(spine[:, 1], spine[:, 0])
    tips = np.column_stack([ends, spine[[0, -1], 1] + slopes[[0, -1]] * (ends - spine[[0, -1], 0])])
    spine, slopes = np.concatenate([tips[:1], spine, tips[1:]]), np.concatenate([slopes[:1], slopes, slopes[-1:]])
    lengths = [
        (np.ptp(along[part]) + pixel / 2) * math.hypot(1, slope)
        for part, slope in zip(parts, slopes[1:-1], strict=True)
    ]
    widths = np.array([part.sum() for part in parts]) * scale.prod() / lengths
    sideways = np.column_stack([-slopes, np.ones_like(slopes)]) / np.hypot(1, slopes)[:, None]
    sideways *= np.concatenate([widths[:1], widths, widths[-1:]])[:, None] / 2
    outline = (np.concatenate([spine + sideways, (spine - sideways)[::-1]]) @ axes.T + middle) / scale
    return outline, float(np.linalg.norm(np.diff(spine, axis=0), axis=1).sum()), float(widths.max())
