"""Compact flaws, and the compact marks that look like them."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from weld_mm.data.simulation.chance import log_uniform, texture
from weld_mm.data.simulation.site import Flaw, Site

_SMALLEST_RADIUS = 1.7  # px


def _blob(site: Site, name: str, place: np.ndarray, radius: float, strength: float, rough: float, long: float) -> Flaw:
    rng, radius = site.rng, max(radius, _SMALLEST_RADIUS)
    angle = rng.normal(0, 0.25) if rng.random() < 0.6 else rng.uniform(0, math.pi)
    window, along, across = site.axes(place, radius * long * (1 + 3 * rough) + 9, angle)
    distance = (along / (radius * long)) ** 2 + (across / radius) ** 2
    distance *= np.exp(2 * rough * texture(rng, along.shape, max(radius * rng.uniform(0.8, 1.6), 2)))
    depth = (1 - distance).clip(min=0) ** np.float32(rng.uniform(0.4, 1))
    return Flaw(name, window, depth * np.exp(rough * texture(rng, along.shape, max(radius, 2))), strength)


def _pore(site: Site, place: np.ndarray, radius: float) -> Flaw:
    """A sphere is as deep as it is wide, so the large ones are the plain ones."""
    rng = site.rng
    strength = max(site.contrast * radius / site.mm * log_uniform(rng, 0.8, 7), rng.uniform(1, 1.7))
    long = log_uniform(rng, 1.5, 4) if rng.random() < 0.12 else rng.uniform(1, 1.35)
    return _blob(site, "porosity", place, radius, strength, rng.uniform(0, 0.15), long)


def pores(site: Site) -> Iterator[Flaw]:
    for _ in range(site.rng.integers(1, 9)):
        radius = min(site.mm * math.exp(site.rng.normal(-1.15, 0.6)), 0.4 * site.seam.half_width)
        yield _pore(site, site.place(), radius)


def cluster(site: Site) -> Iterator[Flaw]:
    """Pores in a cloud, or in a row along the weld."""
    rng, seam = site.rng, site.seam
    typical = max(site.mm * log_uniform(rng, 0.15, 0.5), 2)
    spread = typical * rng.uniform(3, 12), typical * (rng.uniform(2.5, 6) if rng.random() < 0.75 else 0.4)
    window, along, across = site.axes(site.place(rng.normal(0, 0.3)), 3 * max(spread))
    along, across, off_line = along[::2, ::2], across[::2, ::2], np.abs(seam.across[window][::2, ::2])
    chances = np.exp(-0.5 * ((along / spread[0]) ** 2 + (across / spread[1]) ** 2), dtype=np.float64)
    chances = (chances * (off_line < seam.half_width) + 1e-12).ravel()
    for index in rng.choice(len(chances), rng.integers(4, 28), p=chances / chances.sum()):
        place = 2 * np.array(np.unravel_index(index, along.shape)) + (window[0].start, window[1].start)
        yield _pore(site, place, typical * math.exp(rng.normal(0, 0.35)))


def cavity(site: Site) -> Iterator[Flaw]:
    """A void of several millimetres, as a burn-through or a broken arc leaves."""
    rng = site.rng
    radius, long = min(site.mm * rng.uniform(1, 3.5), 0.75 * site.seam.half_width), log_uniform(rng, 1, 3)
    place, strength = site.place(rng.normal(0, 0.2)), log_uniform(rng, 2.5, 50)
    flaw = _blob(site, "porosity", place, radius, strength, rng.uniform(0, 0.2), long)
    yield replace(flaw, depth=flaw.depth ** rng.uniform(1, 3))


def slag(site: Site) -> Iterator[Flaw]:
    rng = site.rng
    for _ in range(rng.integers(1, 4)):
        radius = min(site.mm * log_uniform(rng, 0.25, 1.1), 0.3 * site.seam.half_width)
        rough, long = rng.uniform(0.2, 0.45), log_uniform(rng, 1.1, 4)
        yield _blob(site, "inclusion", site.place(), max(radius, 2.5), 1.2 * site.strength(5), rough, long)


def dense_inclusions(site: Site) -> Iterator[Flaw]:
    rng = site.rng
    for _ in range(rng.integers(1, 4)):
        radius, strength = max(site.mm * log_uniform(rng, 0.15, 0.7), 2.3), -1.7 * site.strength(7)
        place = site.place(rng.normal(0, 0.35))
        yield _blob(site, "dense_inclusion", place, radius, strength, rng.uniform(0.05, 0.3), rng.uniform(1, 1.7))


def spatter(site: Site) -> Iterator[Flaw]:
    """Drops of metal on the plate beside the bead."""
    rng, seam = site.rng, site.seam
    beside = np.argwhere(np.abs(np.abs(seam.across[::8, ::8]) - 1.05 * seam.half_width - 3 * site.mm) < 3 * site.mm) * 8
    for _ in range(rng.integers(1, 3) if len(beside) else 0):
        radius, strength = max(site.mm * log_uniform(rng, 0.25, 0.9), 3), -2 * site.strength(4)
        yield _blob(site, "spatter", rng.choice(beside), radius, strength, rng.uniform(0, 0.15), rng.uniform(1, 1.4))


def shadows(site: Site) -> Iterator[Flaw]:
    """No defects: spots and streaks of a surface, too faint or too soft for an inspector to report."""
    rng = site.rng
    for _ in range(int(log_uniform(rng, 2, 50))):
        radius = max(site.mm * log_uniform(rng, 0.12, 0.9), 2)
        long = log_uniform(rng, 1, 5 if rng.random() < 0.3 else 1.6)
        flaw = _blob(site, "", site.place(), radius, rng.uniform(0.3, 0.8), rng.uniform(0.1, 0.4), long)
        if rng.random() < 0.5:
            yield replace(flaw, strength=flaw.strength * (-1 if rng.random() < 0.25 else 1))
        else:
            yield replace(flaw, depth=flaw.depth**3, strength=1.2 * flaw.strength)


def pits(site: Site) -> Iterator[Flaw]:
    """No defects of the weld: marks on the plate, the screen or the panel, well away from the bead."""
    rng, seam = site.rng, site.seam
    away = np.argwhere(np.abs(seam.across[::8, ::8]) > 1.25 * seam.half_width + 1.5 * site.mm) * 8
    for _ in range(int(log_uniform(rng, 0.5, 14)) if len(away) else 0):
        is_bright = rng.random() < 0.3
        radius = log_uniform(rng, 1.5, 3.5 if is_bright else 12)
        strength = log_uniform(rng, 0.6, 4) * (-2 if is_bright else 1)
        yield _blob(site, "", rng.choice(away), radius, strength, rng.uniform(0, 0.4), log_uniform(rng, 1, 2.5))
