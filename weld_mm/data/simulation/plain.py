"""Plain films with clear defects of the LF-YOLO paper's three classes, which any model learns in minutes."""

from dataclasses import dataclass

import cv2
import numpy as np

from weld_mm.data.records import Defect
from weld_mm.radiograph.geometry import extent, region_outlines

CLASSES = ("blow_hole", "crack", "incomplete_penetration")
WIDTH, HEIGHT = 832, 320
_SOUND_SHARE = 0.15
_TRIES_OF_ONE_CLASS = 3
_Y, _X = np.mgrid[:HEIGHT, :WIDTH].astype(np.float32)


@dataclass(frozen=True)
class _Bead:
    centre: np.ndarray  # its row at each column
    half_width: float


def plain_film(rng: np.random.Generator, only: str | None = None) -> tuple[np.ndarray, list[Defect]]:
    """12 bits in uint16, voids dark, and its defects with their outlines. `only` names the one class to draw."""
    slope = rng.uniform(-0.04, 0.04) * (_X[0] - WIDTH / 2)
    bead = _Bead(HEIGHT * rng.uniform(0.42, 0.58) + slope + _wander(rng, WIDTH, 150, 3), rng.uniform(45, 75))
    metal = _sound_weld(rng, bead)
    grain = rng.uniform(0.012, 0.025)

    defects: list[Defect] = []
    taken = np.zeros((HEIGHT, WIDTH), np.uint8)
    kinds = [] if rng.random() < _SOUND_SHARE else _kinds(rng)
    for name in [only] * _TRIES_OF_ONE_CLASS if only else kinds:
        void = _VOIDS[name](rng, bead)
        mask = void > 0.25
        outlines = region_outlines(mask)
        if len(outlines) == 1 and not taken[mask].any():
            metal -= void * grain * rng.uniform(5, 12)
            taken |= cv2.dilate(mask.astype(np.uint8), np.ones((15, 15), np.uint8))
            defects.append(Defect(name, extent(outlines[0]), (outlines[0],)))

    noise = cv2.GaussianBlur(rng.standard_normal((HEIGHT, WIDTH), np.float32), (0, 0), rng.uniform(0.5, 0.9))
    film = cv2.GaussianBlur(metal, (0, 0), rng.uniform(0.7, 1.2)) + noise * (grain / noise.std())
    return (rng.uniform(900, 1400) + rng.uniform(900, 1800) * film).clip(0, 4095).astype(np.uint16), defects


def _kinds(rng: np.random.Generator) -> list[str]:
    lines = [name for name in ("incomplete_penetration", "crack", "crack") if rng.random() < 0.55]
    return lines + ["blow_hole"] * int(rng.integers(1, 7))


def _wander(rng: np.random.Generator, length: int, step: int, size: float) -> np.ndarray:
    """A smooth random curve that turns about every `step` pixels."""
    knots = rng.normal(0, size, (1, length // step + 3)).astype(np.float32)
    return cv2.resize(knots, (length, 1), interpolation=cv2.INTER_CUBIC)[0]


def _sound_weld(rng: np.random.Generator, bead: _Bead) -> np.ndarray:
    """The metal's thickness: a shaded plate, and a rippled bead of height about 1."""
    across = (_Y - bead.centre) / (bead.half_width + _wander(rng, WIDTH, 40, 2))
    cap = (1 - across**2).clip(min=0) ** rng.uniform(0.7, 1.2)
    phase = (_X + _wander(rng, WIDTH, 30, 3) + rng.choice([-30, 30]) * across**2) / rng.uniform(2.5, 5)
    ripples = rng.uniform(0.005, 0.03) * np.sin(phase)
    shading = rng.normal(0, 0.1) * (_X / WIDTH - 0.5) + rng.normal(0, 0.1) * (_Y / HEIGHT - 0.5)
    return (cap * (1 + ripples + _wander(rng, WIDTH, 90, 0.05)) + shading).astype(np.float32)


def _blow_hole(rng: np.random.Generator, bead: _Bead) -> np.ndarray:
    x = int(rng.integers(16, WIDTH - 16))
    y = bead.centre[x] + rng.uniform(-0.7, 0.7) * bead.half_width
    radius = np.exp(rng.uniform(np.log(4), np.log(13)))
    distance = ((_X - x) / (radius * rng.uniform(0.9, 1.3))) ** 2 + ((_Y - np.float32(y)) / radius) ** 2
    return np.sqrt((1 - distance).clip(min=0))


def _line(rng: np.random.Generator, rows: np.ndarray, half_width: np.ndarray, length: int) -> np.ndarray:
    start = rng.integers(8, WIDTH - length - 8)
    ends = (np.minimum(_X[0] - start, start + length - _X[0]) / 5).clip(0, 1)
    return (ends * np.exp(-0.5 * (((_Y - rows) / half_width) ** 2).clip(max=50))).astype(np.float32)


def _incomplete_penetration(rng: np.random.Generator, bead: _Bead) -> np.ndarray:
    """Straight and even, along the root."""
    return _line(rng, bead.centre, np.full(WIDTH, rng.uniform(2.8, 4.5)), int(rng.integers(70, 380)))


def _crack(rng: np.random.Generator, bead: _Bead) -> np.ndarray:
    """Thin and jagged, anywhere in the bead."""
    side = rng.uniform(-0.55, 0.55) * bead.half_width
    rows = bead.centre + side + _wander(rng, WIDTH, 45, 5) + _wander(rng, WIDTH, 9, 1.3)
    return _line(rng, rows, (1.5 + _wander(rng, WIDTH, 20, 0.2)).clip(min=1.1), int(rng.integers(50, 220)))


_VOIDS = {"blow_hole": _blow_hole, "crack": _crack, "incomplete_penetration": _incomplete_penetration}
