"""Slender flaws: cracks, unfused metal, lines of slag and undercut."""

import math
from collections.abc import Iterator

import numpy as np

from weld_mm.data.simulation.chance import Rng, either_sign, log_uniform, soft_step, wander
from weld_mm.data.simulation.site import Flaw, Site

_LONGEST = 1600  # px


def _line(
    along: np.ndarray,
    across: np.ndarray,
    path: np.ndarray,
    half_widths: np.ndarray,
    depths: np.ndarray,
    skew: float = 1,
) -> np.ndarray:
    """A groove that follows `path`, centred on `along` 0. One flank is `skew` times as wide as the other."""
    depth, start = np.zeros(along.shape, np.float32), -len(path) / 2
    reach = np.abs(path).max() + 3 * half_widths.max() * max(skew, 1 / skew)
    near = (np.abs(along) < -start - 1) & (np.abs(across) < reach)
    index = (along[near] - start).astype(np.intp)
    place = (across[near] - path[index]) / (half_widths * np.hypot(1, np.gradient(path)))[index]
    place = np.where(place > 0, place / skew, place) if skew >= 1 else np.where(place < 0, place * skew, place)
    depth[near] = depths[index] * np.exp(-0.7 * np.abs(place).clip(max=5) ** 2.4)
    return depth


def _ends(rng: Rng, length: int, shortest: float, longest: float) -> np.ndarray:
    """1 in the middle, tapering over a stretch between those two at each end."""
    first, last = (min(log_uniform(rng, shortest, max(longest, shortest)), length / 2.5) for _ in range(2))
    places = np.arange(length, dtype=np.float32)
    return soft_step(2 * places / first - 1) * soft_step(2 * places[::-1] / last - 1)


def _length(site: Site, shortest_mm: float, longest_mm: float) -> int:
    return int(np.clip(site.mm * log_uniform(site.rng, shortest_mm, longest_mm), 16, _LONGEST))


def _uneven(rng: Rng, length: int, step: float, most: float) -> np.ndarray:
    swing = rng.uniform(0.05, most) * (wander(rng, length, step) + 0.5 * wander(rng, length, step / 4))
    return np.exp(swing).clip(max=2.5)


def _straight_flaws(
    site: Site, name: str, across: float, half_width: float, sway: float, skew: float
) -> Iterator[Flaw]:
    """One long stretch, or several short ones on the same line."""
    rng, place = site.rng, site.place(across)
    is_broken, strength = rng.random() < 0.45, site.strength(9)
    # Some are a string of beads rather than an even line.
    step, unevenness = (rng.uniform(0.8, 2), 0.55) if rng.random() < 0.3 else (rng.uniform(1.5, 6), 0.35)
    on_line = site.places[np.abs(site.seam.across[tuple(site.places.T)] - site.seam.across[place[0], place[1]]) < 1.5]
    for _ in range(rng.integers(2, 7) if is_broken else 1):
        length = _length(site, 1.2, 10) if is_broken else _length(site, 5, 80)
        window, along, off = site.axes(on_line[rng.integers(len(on_line))], length / 2 + 6 * half_width + 10)
        path = sway * site.mm * wander(rng, length, rng.uniform(2, 8) * site.mm)
        half_widths = (half_width * _uneven(rng, length, 2 * site.mm, 0.1 + 2 * sway)).clip(min=0.7)
        depths = _ends(rng, length, 3, 2 * site.mm) * _uneven(rng, length, step * site.mm, unevenness)
        depth = _line(along, off, path, half_widths, depths, skew)
        yield Flaw(name, window, depth, max(strength * rng.uniform(0.6, 1.2), 1))


def lack_of_penetration(site: Site) -> Iterator[Flaw]:
    """Ruler-straight, at the root."""
    half_width = min(site.mm * log_uniform(site.rng, 0.07, 0.7), 0.15 * site.seam.half_width)
    yield from _straight_flaws(site, "lack_of_penetration", site.rng.normal(0, 0.07), half_width, 0.012, 1)


def lack_of_fusion(site: Site) -> Iterator[Flaw]:
    """Off the middle, with one sharp flank where the groove's wall was."""
    rng = site.rng
    across, half_width = either_sign(rng) * rng.uniform(0.25, 0.65), site.mm * log_uniform(rng, 0.06, 0.25)
    skew = rng.uniform(1, 2.5) ** either_sign(rng)
    yield from _straight_flaws(site, "lack_of_fusion", across, half_width, rng.uniform(0.01, 0.06), skew)


def slag_line(site: Site) -> Iterator[Flaw]:
    rng = site.rng
    half_width = min(site.mm * log_uniform(rng, 0.2, 0.6), 0.15 * site.seam.half_width)
    yield from _straight_flaws(site, "inclusion", rng.uniform(-0.6, 0.6), half_width, rng.uniform(0.1, 0.25), 1)


def undercut(site: Site) -> Iterator[Flaw]:
    rng = site.rng
    half_width = min(site.mm * log_uniform(rng, 0.25, 0.7), 0.15 * site.seam.half_width)
    for flaw in _straight_flaws(site, "undercut", either_sign(rng), half_width, rng.uniform(0.1, 0.3), 1):
        # A faint one cannot be told from the dark edge that any bead has.
        yield Flaw(flaw.name, flaw.window, flaw.depth, 1.5 + flaw.strength)


def _crack(site: Site, place: np.ndarray, length: int, angle: float) -> Flaw:
    rng, mm = site.rng, site.mm
    is_gaping = length > 8 * mm and rng.random() < 0.3
    opening = (rng.uniform(0.15, 0.6) if is_gaping else log_uniform(rng, 0.04, 0.14)) * mm
    window, along, across = site.axes(place, length / 2 + 3 * mm + 10, angle)
    jag = rng.uniform(0.4, 1.3)

    def strand(length: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        path = sum(
            jag * size * mm * wander(rng, length, max(step * mm, 3))
            for size, step in ((0.4, 8), (0.13, 1.8), (0.04, 0.5))
        )
        tips = _ends(rng, length, 5, length / 4)
        half_widths = (opening * _uneven(rng, length, 2 * mm, 0.4) * (0.4 + 0.6 * tips)).clip(min=0.65)
        return np.asarray(path), half_widths, np.sqrt(tips) * _uneven(rng, length, 2.5 * mm, 0.45)

    path, half_widths, depths = strand(length)
    depth = _line(along, across, path, half_widths, depths)
    for _ in range(rng.poisson(min(length / (14 * mm), 2))):  # branches
        root, short, side = rng.integers(length), max(min(_length(site, 1, 6), length // 3), 8), either_sign(rng)
        offsets, half_widths, depths = strand(short)
        offsets += path[root] - offsets[0] + rng.normal(0, 0.35) * np.arange(short)
        forward = side * (along - (root - length / 2)) - short / 2 + 2
        depth = np.maximum(depth, _line(forward, across, offsets, half_widths, 0.7 * depths))
    return Flaw("crack", window, depth, log_uniform(rng, 4, 60) if is_gaping else 1.1 * site.strength(6))


def crack_along(site: Site) -> Iterator[Flaw]:
    rng = site.rng
    across = rng.normal(0, 0.2) if rng.random() < 0.6 else rng.uniform(-1, 1)
    yield _crack(site, site.place(across), _length(site, 3, 70), rng.normal(0, 0.04))


def cracks_across(site: Site) -> Iterator[Flaw]:
    rng = site.rng
    for _ in range(rng.integers(1, 4)):
        length = int(min(_length(site, 2.5, 20), 2.2 * site.seam.half_width))
        yield _crack(site, site.place(rng.normal(0, 0.3)), length, math.pi / 2 + rng.normal(0, 0.3))
