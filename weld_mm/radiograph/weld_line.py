"""Finds the weld's centre line: straight or curved, in any direction."""

import math
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.polynomial import Polynomial

from weld_mm.radiograph.polarity import bright_bands

_ROWS, _COLUMNS = 96, 48
_THUMBNAIL_PIXELS = 200 * 200
_NARROWEST, _WIDEST = 3, 65  # rows
_FINER = 6
_STEEPEST = 3  # rows a column
_BENDING_COST = 0.02
_LEAST_CONTRAST = 8  # of the 255 levels, over most of the line


@dataclass(frozen=True)
class WeldLine:
    # (N, 2) pixels, from the film's left edge or, for a steep weld, from its top.
    points: np.ndarray
    # The bead's, in pixels.
    width: float
    # How far the bead stands above the plate, in levels.
    contrast: float = math.inf


def find_weld_line(levels: np.ndarray) -> WeldLine | None:
    """In levels with the voids dark. None if no bead stands out along the film."""
    line = best_weld_line(levels)
    return line if line and line.contrast >= _LEAST_CONTRAST else None


def best_weld_line(levels: np.ndarray, degrees: tuple[int, ...] = (0, 45, 90, -45)) -> WeldLine | None:
    """The likeliest line near one of those directions, however faint."""
    height, width = levels.shape
    step = max(1, math.isqrt(levels.size // (9 * _THUMBNAIL_PIXELS)))
    factor = min(1, math.sqrt(_THUMBNAIL_PIXELS / levels.size))
    size = max(2, round(width * factor)), max(2, round(height * factor))
    thumbnail = cv2.resize(levels[::step, ::step].clip(0, 255), size, interpolation=cv2.INTER_AREA)
    along_film = 0 if width >= height else 90
    # No weld crosses a long strip.
    tried = [angle for angle in degrees if max(size) < 2.5 * min(size) or angle == along_film] or degrees[:1]
    # A film is nearly always laid along its weld, and a wire or an edge may lie across it.
    found = [
        (_trace(thumbnail, angle), (min(size) / max(size)) ** abs(math.sin(math.radians(angle - along_film))))
        for angle in tried
    ]
    lines = [(line.contrast * share * weight, line) for (line, share), weight in found if line]
    if not lines:
        return None
    line, scale = max(lines, key=lambda each: each[0])[1], np.array([width, height]) / size
    return WeldLine(line.points * scale, line.width * float(scale.mean()), line.contrast)


def _trace(thumbnail: np.ndarray, degrees: int) -> tuple[WeldLine | None, float]:
    """A line in the thumbnail's pixels, and the share of the film's length in that direction that it covers."""
    size, radians = np.array(thumbnail.shape[::-1]), math.radians(degrees)
    axes = np.array([[math.cos(radians), -math.sin(radians)], [math.sin(radians), math.cos(radians)]])
    # From the turned picture's pixel centres to the thumbnail's.
    steps = axes * (np.abs(axes).T @ size / (_COLUMNS, _ROWS))
    matrix = np.column_stack([steps, (size - 1) / 2 - steps @ ((_COLUMNS - 1) / 2, (_ROWS - 1) / 2)])
    flags, shape = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, (_COLUMNS, _ROWS)
    finer = np.column_stack([matrix[:, 0] / _FINER, matrix[:, 1], matrix[:, 2] - matrix[:, 0] * (1 - 1 / _FINER) / 2])
    turned = cv2.warpAffine(thumbnail, finer, (_COLUMNS * _FINER, _ROWS), None, flags, cv2.BORDER_REPLICATE)
    # What is bright for only a short way along the weld is a letter or a wire.
    turned = cv2.morphologyEx(turned, cv2.MORPH_OPEN, np.ones((1, 2 * _FINER + 1), np.uint8))
    turned = cv2.resize(turned, shape, interpolation=cv2.INTER_AREA)
    inside = cv2.warpAffine(np.ones_like(thumbnail), matrix, shape, None, flags) > 0.4
    bands = cv2.medianBlur(bright_bands(turned, _NARROWEST, _WIDEST), 3) * inside
    smooth = cv2.GaussianBlur(bands, (0, 0), sigmaX=0.7, sigmaY=2)
    # Every column gets about one vote, so that a few bright lead letters cannot outweigh a faint bead.
    rows = _best_path(smooth / (smooth.max(axis=0) + _LEAST_CONTRAST))
    heights = smooth[rows, np.arange(_COLUMNS)]
    # Where the bead has left the film, the path wanders.
    columns = np.flatnonzero(heights > 0.3 * np.percentile(heights, 70))
    if len(columns) < _COLUMNS // 3:
        return None, 0
    heights = heights[columns]
    spans = np.array([_span(smooth[:, column], rows[column]) for column in columns])
    curve = _robust_curve(columns, spans.mean(axis=1), np.minimum(heights, np.median(heights)) + 1e-3)

    along = np.linspace(-0.5, _COLUMNS - 0.5, 4 * _COLUMNS + 1)
    # Beyond the bead the line goes straight on.
    fitted = along.clip(columns[0], columns[-1])
    inward = fitted - np.sign(along - fitted) * _COLUMNS / 4
    straight_on = (curve(fitted) - curve(inward)) * np.abs(along - fitted) / (_COLUMNS / 4)
    points = np.column_stack([along, curve(fitted) + straight_on, np.ones_like(along)]) @ matrix.T + 0.5
    points = points[((points > -1e-6) & (points < size + 1e-6)).all(axis=1)]
    if len(points) < 2:
        return None, 0
    on_curve = smooth[curve(columns).round().astype(int).clip(0, _ROWS - 1), columns]
    bead = float(np.median(np.ptp(spans, axis=1) + 1) * np.linalg.norm(steps[:, 1]))
    return WeldLine(
        points[np.unique(np.linspace(0, len(points) - 1, 25).astype(int))], bead, float(np.percentile(on_curve, 30))
    ), len(columns) / _COLUMNS


def _best_path(votes: np.ndarray) -> np.ndarray:
    """A row for each column, by dynamic programming."""
    moves = np.arange(-_STEEPEST, _STEEPEST + 1)
    sources = (np.arange(_ROWS)[:, None] + moves).clip(0, _ROWS - 1)
    totals, came_from, costs, rows = votes[:, 0], [], _BENDING_COST * moves**2, np.arange(_ROWS)
    for column in votes.T[1:]:
        choices = totals[sources] - costs
        best = rows, choices.argmax(axis=1)
        came_from.append(sources[best])
        totals = choices[best] + column
    path = [int(totals.argmax())]
    for origins in reversed(came_from):
        path.append(origins[path[-1]])
    return np.array(path[::-1])


def _span(profile: np.ndarray, row: int) -> tuple[int, int]:
    """The first and the last row of the band around `row`, at half of its height."""
    outside = np.flatnonzero(profile < profile[row] / 2)
    return outside[outside < row].max(initial=-1) + 1, outside[outside > row].min(initial=_ROWS) - 1


def _robust_curve(columns: np.ndarray, rows: np.ndarray, weights: np.ndarray) -> Polynomial:
    """A parabola or, where that plainly misses, as on a tight arc, a quartic."""
    fits = []
    for degree in (2, 4):
        # By the normal equations, since `Polynomial.fit` takes ten times as long to start as these to finish.
        trust, terms = weights, np.vander(2 * columns / _COLUMNS - 1, degree + 1, increasing=True)
        for _ in range(4):
            factors = np.linalg.solve(terms.T * trust @ terms, terms.T @ (trust * rows))
            misses = np.abs(terms @ factors - rows)
            trust = weights / (1 + (misses / (2 * np.median(misses) + 0.5)) ** 2) ** 2
        fits.append((float(misses.mean()), Polynomial(factors, domain=(0, _COLUMNS))))
    return fits[1][1] if fits[1][0] < 0.5 * fits[0][0] else fits[0][1]
