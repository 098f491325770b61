"""The thickness of sound metal: plate or pipe, and the bead with its ripples, root and spatter."""

import math
from dataclasses import dataclass
from functools import partial

import cv2
import numpy as np

from weld_mm.data.simulation.chance import Rng, either_sign, log_uniform, soft_step, texture, turned_axes, wander
from weld_mm.data.simulation.seam import Seam


@dataclass(frozen=True)
class Metal:
    # Over that of the plate, in millimetres.
    thickness: np.ndarray
    seams: list[Seam]
    # False beside a pipe.
    is_there: np.ndarray


def sound_metal(rng: Rng, shape: tuple[int, int], mm: float) -> Metal:
    """`mm` is the pixels to a millimetre."""
    centre = np.array(shape[::-1]) * rng.uniform(0.3, 0.7, 2)
    angle = rng.uniform(0, math.pi) if rng.random() < 0.35 else rng.normal(0, 0.04)
    half_width = float(np.clip(log_uniform(rng, 2.5, 11) * mm, 14, 0.42 * min(shape)))
    thickness, is_there = _plate(rng, shape, mm), np.ones(shape, bool)
    if rng.random() < 0.18:
        seams = _pipe(rng, thickness, is_there, centre, angle, min(half_width, 70), mm)
    else:
        curvature = rng.normal(0, 4e-4) * (rng.random() < 0.4)
        sway = rng.uniform(0, 0.06) * half_width

        def bend(places: np.ndarray) -> np.ndarray:
            return curvature * places**2 + sway * wander(rng, len(places), 15 * mm)

        seams = [Seam.curved(shape, centre, angle, bend, half_width)]
    # A few beads are ground nearly flush.
    height = log_uniform(rng, 0.1, 0.8) if rng.random() < 0.2 else rng.uniform(0.8, 3.5)
    for seam in seams:
        strip = _bead(rng, seam, mm) * height
        rows = seam.across + np.float32(len(strip) // 2)
        bead = cv2.remap(strip, seam.along, rows, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        thickness += bead if is_there.all() else bead * cv2.blur(is_there.astype(np.float32), (15, 15))
    if rng.random() < 0.35:
        _spatter(rng, thickness, seams[0], mm)
    return Metal(thickness, seams, is_there)


def _plate(rng: Rng, shape: tuple[int, int], mm: float) -> np.ndarray:
    plate = log_uniform(rng, 0.03, 0.7) * texture(rng, shape, 600)
    plate += log_uniform(rng, 0.002, 0.03) * texture(rng, shape, rng.uniform(2.5, 8) * mm)
    if rng.random() < 0.3:  # marks of grinding or rolling
        steps = rng.permutation([rng.uniform(0.3, 1.5) * mm + 2, rng.uniform(5, 40) * mm])
        plate += log_uniform(rng, 0.003, 0.025) * texture(rng, shape, *steps)
    for _ in range(rng.poisson(0.5)):  # the edge of a shim, a backing strip or a gauge's envelope
        angle = rng.choice([0, math.pi / 2]) + rng.normal(0, 0.08)
        _, across = turned_axes(shape, rng.uniform(0, shape[::-1]), angle)
        plate += either_sign(rng) * log_uniform(rng, 0.02, 0.5) * soft_step(across / log_uniform(rng, 2, 30))
    return plate


def _pipe(
    rng: Rng,
    thickness: np.ndarray,
    is_there: np.ndarray,
    centre: np.ndarray,
    angle: float,
    half_width: float,
    mm: float,
) -> list[Seam]:
    """Adds the walls of a pipe shot through both. Its girth weld shows as an ellipse, or as a line if shot square."""
    radius = log_uniform(rng, 110, 520)
    wall = min(rng.uniform(2, 6) * mm, 0.35 * radius)
    centre = centre + rng.uniform(-0.6, 0.6) * radius * np.array([math.cos(angle), math.sin(angle)])
    off_axis, _ = turned_axes(thickness.shape, centre, angle)
    outer, inner = (np.sqrt((np.float32(each**2) - off_axis**2).clip(min=0)) for each in (radius, radius - wall))
    thickness += cv2.blur((outer - inner - wall) / mm, (5, 5)) * rng.uniform(0.3, 1)
    # Seen edge on, the rough inside of the wall is magnified into blotches.
    thickness += (
        (outer - inner) / mm * log_uniform(rng, 0.001, 0.008) * texture(rng, thickness.shape, rng.uniform(6, 25))
    )
    is_there &= np.abs(off_axis) < radius

    def arc(opening: float, places: np.ndarray) -> np.ndarray:
        return opening * np.sqrt((1 - (places / (1.05 * radius)) ** 2).clip(min=0.02))

    opening = rng.uniform(1.2, 3) * half_width
    openings = [0.0] if rng.random() < 0.3 else [opening, -opening]
    return [Seam.curved(thickness.shape, centre, angle, partial(arc, each), half_width) for each in openings]


def _bead(rng: Rng, seam: Seam, mm: float) -> np.ndarray:
    """Laid out straight, about 1 high: columns run along the weld."""
    half_width, length = seam.half_width, seam.length
    reach = int(1.6 * half_width) + 8
    across = np.arange(-reach, reach + 1, dtype=np.float32)[:, None]
    shape = len(across), length
    ripples = _ripples(rng, across / half_width, length, half_width, mm)
    is_manual = rng.random() < 0.65
    scallops = ripples * rng.uniform(0, 0.05) * is_manual
    passes = rng.choice([1, 1, 1, 2, 3])
    strip = np.zeros(shape, np.float32)
    for middle in (np.arange(passes) - (passes - 1) / 2) * 1.7 / passes * half_width:
        width = half_width / passes**0.75 * (1 + rng.uniform(0.01, 0.07) * wander(rng, length, 6 * mm))
        place = np.abs(across - np.float32(middle) - 0.03 * half_width * wander(rng, length, 8 * mm)) / width
        strip = (
            np.maximum(strip, _cap(rng, place + scallops))
            if rng.random() < 0.3
            else strip + _cap(rng, place + scallops)
        )
    strip *= (1 + rng.uniform(0.01, 0.2) * wander(rng, length, rng.uniform(6, 25) * mm)) / passes**0.4
    relief = ripples * (log_uniform(rng, 0.008, 0.09) if is_manual else log_uniform(rng, 0.001, 0.012))
    lumps = log_uniform(rng, 0.01, 0.09) if is_manual else log_uniform(rng, 0.002, 0.02)
    relief += lumps * texture(rng, shape, rng.uniform(2, 5) * mm, rng.uniform(1.5, 4) * mm)
    if rng.random() < 0.6:  # scale, and the dimples that slag leaves in the surface
        blotches = texture(rng, shape, max(log_uniform(rng, 0.3, 1.2) * mm, 4), max(log_uniform(rng, 0.3, 1.2) * mm, 4))
        relief += (
            log_uniform(rng, 0.002, 0.012) * blotches * np.exp(rng.uniform(0.2, 0.6) * texture(rng, shape, 2 * mm))
        )
    strip += relief * np.sqrt(strip.clip(0, 1))
    if rng.random() < 0.55:
        width = half_width * rng.uniform(0.15, 0.5) * (1 + 0.12 * wander(rng, length, 3 * mm)).clip(min=0.5)
        middle = half_width * (rng.normal(0, 0.12) + 0.04 * wander(rng, length, 7 * mm))
        drops = (1 + rng.uniform(0.05, 0.45) * wander(rng, length, rng.uniform(2, 8) * mm)).clip(min=0)
        strip += log_uniform(rng, 0.1, 0.9) * drops * _cap(rng, np.abs(across - middle) / width)
    if rng.random() < 0.25:  # plates of unlike thickness, or out of line
        strip += rng.normal(0, 0.3) * soft_step(across / (half_width * rng.uniform(0.1, 1)))
    return cv2.GaussianBlur(strip, (0, 0), float(np.clip(rng.uniform(0.03, 0.25) * mm, 0.6, 3)))


def _cap(rng: Rng, place: np.ndarray) -> np.ndarray:
    """1 where `place` is 0, and 0 from about 1: round or flat-topped, with a sharp toe or a gentle one."""
    if rng.random() < 0.5:
        return (1 - place * place).clip(min=0) ** np.float32(rng.uniform(0.7, 1.6))
    flank = rng.uniform(0.15, 0.6)
    return soft_step((1 - flank / 2 - place) / flank) * (1 - rng.uniform(0, 0.3) * place * place)


def _ripples(rng: Rng, across: np.ndarray, length: int, half_width: float, mm: float) -> np.ndarray:
    """The frozen fronts of the pool: uneven crescents, each of which may end in a step."""
    period = max(log_uniform(rng, 0.7, 5) * mm, 5)
    shape, slack = (len(across), length), int(4 * half_width + 4 * period)
    count = length + 2 * slack
    phase = np.cumsum(np.exp(0.35 * wander(rng, count, period))) / period
    rise = rng.uniform(0.12, 0.5)
    teeth = np.interp(phase % 1, [0, rise, 1], [-1, 1, -1]) * (1 + 0.5 * wander(rng, count, period))
    profile = (teeth + rng.uniform(0, 0.7) * wander(rng, count, period / 2.5)).astype(np.float32)[None]
    profile = cv2.GaussianBlur(profile, (0, 0), period * rng.uniform(0.03, 0.12))
    lag = (
        either_sign(rng) * rng.uniform(0.2, 1.2) * np.abs(across) ** rng.uniform(1.3, 2.5) + rng.normal(0, 0.2) * across
    )
    places = np.arange(length, dtype=np.float32) + slack + (lag * half_width).astype(np.float32)
    places += rng.uniform(0.03, 0.25) * period * texture(rng, shape, max(2 * period, half_width / 2))
    ripples = cv2.remap(profile, places, np.zeros_like(places), cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)
    return ripples * (1 + 0.45 * texture(rng, shape, 2 * period, half_width / 1.5))


def _spatter(rng: Rng, thickness: np.ndarray, seam: Seam, mm: float) -> None:
    """Flat remains of drops beside the bead, and the shallow dents that chipping them off leaves."""
    drops = np.zeros_like(thickness)
    for _ in range(rng.integers(1, 8)):
        y, x = (int(rng.integers(side)) for side in thickness.shape)
        if abs(seam.across[y, x]) > 1.15 * seam.half_width:
            is_dent = rng.random() < 0.35
            radius = rng.uniform(0.8, 2.5) if is_dent else log_uniform(rng, 0.4, 1.5)
            height = -rng.uniform(0.02, 0.1) if is_dent else rng.uniform(0.02, 0.12)
            axes = int(radius * mm) + 1, int(radius * mm * rng.uniform(0.6, 1)) + 1
            cv2.ellipse(drops, (x, y), axes, rng.uniform(0, 180), 0, 360, height, -1)
    thickness += cv2.GaussianBlur(drops, (0, 0), rng.uniform(0.12, 0.3) * mm + 0.5)
