"""The shapes of defects. Each function takes a patch of the weld around one place, and yields what it puts there."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from weld_mm.data.simulation.chance import Rng, either_sign, log_uniform, soft_step, texture, wander
from weld_mm.data.simulation.seam import Seam

Window = tuple[slice, slice]
_SMALLEST_RADIUS = 1.7  # px
_LONGEST = 1600  # px


@dataclass(frozen=True)
class Flaw:
    name: str
    window: Window
    # The metal missing in that window, about 1 at its deepest.
    depth: np.ndarray
    # That depth over the faintest that can be seen. Negative for what is denser than the metal.
    strength: float


@dataclass(frozen=True)
class Site:
    """A weld to put flaws into."""

    rng: Rng
    seam: Seam
    # Pixels to a millimetre, and how well this film shows things: 1 is poor and 4 good.
    mm: float
    contrast: float
    # (N, 2) rows and columns, spread evenly over the bead.
    places: np.ndarray

    def place(self, across: float | None = None) -> np.ndarray:
        """Anywhere in the bead, or near `across`, which is a share of its half width."""
        tried = self.places[self.rng.integers(len(self.places), size=1 if across is None else 60)]
        gaps = np.abs(self.seam.across[tuple(tried.T)] - (across or 0) * self.seam.half_width)
        return tried[gaps.argmin()]

    def window(self, place: np.ndarray, reach: float) -> Window:
        rows, columns = (slice(max(int(middle - reach), 0), int(middle + reach) + 1) for middle in place)
        return rows, columns

    def axes(self, place: np.ndarray, reach: float, angle: float = 0) -> tuple[Window, np.ndarray, np.ndarray]:
        """A window, and its pixels' distances from `place` along and across a direction at `angle` to the weld."""
        window = self.window(place, reach)
        along, across = (axis[window] - axis[place[0], place[1]] for axis in (self.seam.along, self.seam.across))
        if not angle:
            return window, along, across
        cos, sin = math.cos(angle), math.sin(angle)
        return window, along * cos + across * sin, across * cos - along * sin

    def strength(self, most: float) -> float:
        """Faint flaws are the commoner, and the ones to learn from."""
        return (most * self.contrast) ** (self.rng.random() ** 1.4)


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
    flaw = _blob(
        site, "porosity", site.place(rng.normal(0, 0.2)), radius, log_uniform(rng, 2.5, 50), rng.uniform(0, 0.2), long
    )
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
    return np.exp(rng.uniform(0.05, most) * (wander(rng, length, step) + 0.5 * wander(rng, length, step / 4))).clip(
        max=2.5
    )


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
        yield Flaw(
            name, window, _line(along, off, path, half_widths, depths, skew), max(strength * rng.uniform(0.6, 1.2), 1)
        )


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


def shadows(site: Site) -> Iterator[Flaw]:
    """No defects: spots and streaks of a surface, too faint or too soft for an inspector to report."""
    rng = site.rng
    for _ in range(int(log_uniform(rng, 2, 50))):
        radius, long = (
            max(site.mm * log_uniform(rng, 0.12, 0.9), 2),
            log_uniform(rng, 1, 5 if rng.random() < 0.3 else 1.6),
        )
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


# Each with the chance that a flawed weld has it. The large ones come first, while there is room for them.
KINDS: dict[Callable[[Site], Iterator[Flaw]], float] = {
    cavity: 0.22,
    crack_along: 0.3,
    lack_of_penetration: 0.27,
    lack_of_fusion: 0.22,
    slag_line: 0.1,
    undercut: 0.14,
    cracks_across: 0.2,
    slag: 0.35,
    cluster: 0.35,
    pores: 0.85,
    dense_inclusions: 0.2,
    spatter: 0.12,
}
CLASSES = (
    "crack",
    "dense_inclusion",
    "inclusion",
    "lack_of_fusion",
    "lack_of_penetration",
    "porosity",
    "spatter",
    "undercut",
)
