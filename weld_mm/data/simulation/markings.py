"""What a film shows that is no defect: lead letters, gauges, pen marks, scratches, borders and burnt-in text."""

import math

import cv2
import numpy as np

from weld_mm.data.simulation.chance import Rng, either_sign, log_uniform, turned_axes, wander
from weld_mm.data.simulation.seam import Seam

_SIGNS = "0123456789" * 3 + "ABCDEFGHIJKLMNOPQRSTUVWXYZ+-/."
_FONTS = (cv2.FONT_HERSHEY_SIMPLEX, cv2.FONT_HERSHEY_DUPLEX, cv2.FONT_HERSHEY_PLAIN)
_STAMP_HEIGHT = 96


def lead_marks(rng: Rng, seam: Seam, mm: float) -> np.ndarray:
    """The share of each pixel that letters, tags and arrows cover, each at its own strength. Most lie off the weld."""
    marks = np.zeros(seam.along.shape, np.float32)
    for _ in range(rng.choice([0, 1, 2, 3, 4], p=[0.25, 0.25, 0.25, 0.15, 0.1])):
        height = float(np.clip(log_uniform(rng, 3, 12) * mm, 16, 260))
        stamp = (_letters, _letters, _letters, _tag, _gauge_label, _gauge_label, _symbol)[rng.integers(7)](rng)
        clear = 0 if rng.random() < 0.12 else seam.half_width + 0.5 * height
        marks += rng.uniform(0.4, 1) * _stamped(rng, stamp, height / _STAMP_HEIGHT, seam, clear)
    return marks


def _letters(rng: Rng, most: int = 10, gap: int | None = None) -> np.ndarray:
    gap = int(rng.integers(2, 60)) if gap is None else gap
    font, weight, narrow = _FONTS[rng.integers(len(_FONTS))], int(log_uniform(rng, 1, 13)), rng.uniform(0.55, 1.1)
    pen = cv2.getStructuringElement(cv2.MORPH_RECT if rng.random() < 0.4 else cv2.MORPH_ELLIPSE, (weight, weight))
    scale, parts = cv2.getFontScaleFromHeight(font, _STAMP_HEIGHT), []
    for index in rng.integers(len(_SIGNS), size=rng.integers(1, most + 1)):
        cell = np.zeros((2 * _STAMP_HEIGHT, 2 * _STAMP_HEIGHT), np.uint8)
        cv2.putText(cell, _SIGNS[index], (20, 140 + int(rng.normal(0, 2))), font, scale, 255, 1, cv2.LINE_AA)
        cell = cv2.dilate(cv2.resize(cell, None, fx=narrow, fy=1), pen)
        parts += [cell[:, cell.any(axis=0)], np.zeros((len(cell), gap), np.uint8)]
    row = np.hstack(parts)
    return row[row.any(axis=1)]


def _tag(rng: Rng) -> np.ndarray:
    """A lead plate with figures cut out of it and, on a measuring tape, rows of holes."""
    tag = 255 - np.pad(_letters(rng, 6, 10), int(rng.integers(8, 45)))
    if rng.random() < 0.6:
        radius = int(rng.integers(3, 8))
        for x in range(10, tag.shape[1], int(rng.integers(20, 45))):
            for y in (radius + 3, len(tag) - radius - 3):
                cv2.circle(tag, (x, y), radius, 0, -1, cv2.LINE_AA)
    return tag


def _gauge_label(rng: Rng) -> np.ndarray:
    """Close letters that two bars hold together."""
    bar = int(rng.integers(4, 16))
    return np.pad(_letters(rng, 9, int(rng.integers(3, 18))), ((bar, bar), (0, 0)), constant_values=255)


def _symbol(rng: Rng) -> np.ndarray:
    """An arrow, a washer or the bars of a duplex gauge."""
    stamp, kind = np.zeros((130, 130), np.uint8), rng.integers(3)
    if kind == 0:
        cv2.arrowedLine(stamp, (65, 120), (65, 12), 255, int(rng.integers(6, 16)), cv2.LINE_AA, tipLength=0.4)
    elif kind == 1:
        cv2.circle(stamp, (65, 65), 35, 255, int(rng.integers(10, 60)), cv2.LINE_AA)
    else:
        for x in range(5, 125, step := int(rng.integers(10, 24))):
            cv2.line(stamp, (x, 10), (x, 120), 255, max(1, step * (130 - x) // 220), cv2.LINE_AA)
    return stamp


def _stamped(rng: Rng, stamp: np.ndarray, scale: float, seam: Seam, clear: float) -> np.ndarray:
    """The stamp laid about parallel to the weld and `clear` of its line, if the film has such a place."""
    height, width = seam.along.shape
    rows, columns = rng.integers(1, height - 1, 40), rng.integers(1, width - 1, 40)
    if not (is_clear := np.abs(seam.across[rows, columns]) > clear).any():
        return np.zeros((height, width), np.float32)
    y, x = rows[is_clear.argmax()], columns[is_clear.argmax()]
    direction = math.atan2(seam.along[y + 1, x] - seam.along[y, x], seam.along[y, x + 1] - seam.along[y, x])
    if scale < 1:
        size, scale = [math.ceil(side * scale) for side in stamp.shape[::-1]], 1
        stamp = cv2.resize(stamp, size, interpolation=cv2.INTER_AREA)
    middle = stamp.shape[1] / 2, stamp.shape[0] / 2
    placing = cv2.getRotationMatrix2D(middle, -math.degrees(direction) + rng.normal(0, 4), scale)
    placing[:, 2] += np.subtract((x, y), middle)
    return cv2.warpAffine(stamp, placing, (width, height)).astype(np.float32) / 255


def wire_gauge(rng: Rng, seam: Seam, mm: float) -> np.ndarray:
    """The thickness in millimetres of seven wires across the weld, each a fifth thinner than the last."""
    wires = np.zeros(seam.along.shape, np.float32)
    place = (seam.along + rng.normal(0, 0.05) * seam.across - rng.uniform(0, seam.length)) * either_sign(rng)
    pitch, thickest = rng.uniform(3, 6) * mm, log_uniform(rng, 0.2, 1.2)
    number = np.round(place / pitch)
    near = (np.abs(place - number * pitch) < thickest * mm / 2 + 1) & (np.abs(number) <= 3)
    near &= np.abs(seam.across - rng.normal(0, 5) * mm) < rng.uniform(10, 25) * mm
    diameter = thickest * 0.8 ** (number[near] + 3)
    radius = np.maximum(diameter * mm / 2, 0.9)
    chord = np.sqrt((1 - ((place[near] - number[near] * pitch) / radius) ** 2).clip(min=0))
    wires[near] = chord * diameter**2 * mm / (2 * radius)
    return wires


def blemishes(rng: Rng, seam: Seam, mm: float) -> np.ndarray:
    """In grains. They lie on the film itself, so they are sharper than anything that the rays drew."""
    shape = seam.along.shape
    marks = np.zeros(shape, np.float32)
    if rng.random() < 0.3:  # scratches, of which most are bright
        for _ in range(rng.integers(1, 4)):
            count, angle = int(rng.integers(4, 40)), rng.uniform(0, 2 * math.pi)
            headings = angle + np.cumsum(np.full(count, rng.normal(0, 0.03)))
            steps = 15 * np.column_stack([np.cos(headings), np.sin(headings)])
            sixteenths = (16 * (rng.uniform(0, shape[::-1]) + np.cumsum(steps, 0))).astype(np.int32)
            line = cv2.polylines(np.zeros(shape, np.uint8), [sixteenths], False, 255, 1, cv2.LINE_AA, 4)
            is_dark = rng.random() < 0.3
            strength = log_uniform(rng, 3, 25) / 255
            marks += line * (-strength * (np.abs(seam.across) > 1.2 * seam.half_width) if is_dark else strength)
    if rng.random() < 0.4:  # dust and dead pixels
        for _ in range(rng.integers(1, 25)):
            x, y = rng.integers(0, shape[::-1])
            is_dead = rng.random() < 0.2
            sides = (1, 1) if is_dead else rng.integers(1, 4, 2)
            marks[y : y + sides[0], x : x + sides[1]] += log_uniform(rng, 5, 50) * (-1 if is_dead else 1)
    if rng.random() < 0.2:  # a felt pen, a punch or a flashed name plate
        stamp = cv2.erode(_letters(rng, 8), np.ones((int(rng.integers(1, 7)),) * 2, np.uint8))
        size = float(np.clip(log_uniform(rng, 2, 8) * mm, 14, 200))
        written = _stamped(rng, stamp, size / _STAMP_HEIGHT, seam, 1.2 * seam.half_width + 0.6 * size)
        marks -= log_uniform(rng, 5, 90) * cv2.GaussianBlur(written, (0, 0), rng.uniform(0.6, 2))
    if rng.random() < 0.35:  # the scanner's or the panel's own lines
        axis = int(rng.integers(2))
        lines = wander(rng, shape[axis], log_uniform(rng, 1, 12)) * log_uniform(rng, 0.15, 0.9)
        lines[rng.integers(shape[axis], size=rng.poisson(1))] += rng.normal(0, 4)
        marks += np.expand_dims(lines, 1 - axis)
    return marks


def borders(rng: Rng, shape: tuple[int, ...]) -> list[tuple[np.ndarray, float]]:
    """Each area that lies outside the film or was blanked, and its level: 0 is black and 1 white."""
    areas = []
    if rng.random() < 0.25:
        level = rng.choice([-0.1, 1.1, 1.1, rng.uniform(0, 1)])
        for side in rng.permutation(4)[: rng.integers(1, 3)]:
            inward = np.array([(1, 0), (0, 1), (-1, 0), (0, -1)][side])
            start = np.array(shape[::-1]) / 2 * (1 - inward) + inward * log_uniform(rng, 3, 120)
            depth, along = turned_axes(shape, start, side * math.pi / 2 + rng.normal(0, 0.015))
            edge = wander(rng, 4096, log_uniform(rng, 8, 200)) * log_uniform(rng, 0.1, 4)
            depth += edge.take(along.astype(np.intp), mode="wrap")
            areas.append(((0.5 - depth / log_uniform(rng, 1, 12)).clip(0, 1), level))
            if rng.random() < 0.4:  # the cut edge of the film, or of its screen
                rim = 1 - np.abs(depth - rng.uniform(-3, 14)) / rng.uniform(1.5, 5)
                areas.append((rim.clip(0, 1) * rng.uniform(0.1, 1), float(rng.integers(2))))
    if rng.random() < 0.15:
        text, box = np.zeros(shape, np.uint8), np.zeros(shape, np.float32)
        x, y, size = int(rng.integers(shape[1] // 2)), int(rng.choice([22, shape[0] - 40])), rng.uniform(0.35, 1)
        for row in range(rng.integers(1, 3)):
            words = "".join(rng.choice(list(_SIGNS.lower() + _SIGNS + "  ::"), rng.integers(5, 40)))
            cv2.putText(text, words, (x, y + int(row * 32 * size)), _FONTS[0], size, 255, int(rng.integers(1, 3)))
        level, (left, top, width, height) = float(rng.random() < 0.75), cv2.boundingRect(text)
        if rng.random() < 0.4:
            box[max(top - 4, 0) : top + height + 4, max(left - 4, 0) : left + width + 4] = 1
            areas.append((box, 1 - level))
        areas.append((text.astype(np.float32) / 255, 3 * level - 1))
    return areas
