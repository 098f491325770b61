"""Puts defects into a sound film, simulated or real, at depths that its own grain lets one see."""

import cv2
import numpy as np

from weld_mm.data.records import Defect
from weld_mm.data.simulation.blobs import pits, shadows
from weld_mm.data.simulation.chance import Rng, log_uniform
from weld_mm.data.simulation.flaws import KINDS
from weld_mm.data.simulation.seam import Seam
from weld_mm.data.simulation.site import Flaw, Site
from weld_mm.radiograph.geometry import extent, region_outlines
from weld_mm.radiograph.grain import local_grain

_EDGE_SHARE = 0.25  # of a flaw's depth, at which it is outlined
_FAINTEST = 2.5, 4.8  # grains, for a flaw of any size and for the smallest
_SPAN = 450  # px of weld that get one draw of flaws


def implant(
    rng: Rng, film: np.ndarray, seam: Seam, mm: float, unsharpness: float, is_clear: np.ndarray, is_sound: bool = False
) -> list[Defect]:
    """In place, in float32 with the voids dark. `is_clear` is where a flaw would show, and loses those added."""
    places = np.argwhere((np.abs(seam.across[::2, ::2]) < 1.02 * seam.half_width) & is_clear[::2, ::2]) * 2
    if len(places) < 100:
        return []
    grain = local_grain(film)
    site = Site(rng, seam, mm, log_uniform(rng, 1, 5), places)
    defects = []
    for _ in range(max(1, round(seam.length / _SPAN))):
        kinds = [kind for kind, chance in KINDS.items() if rng.random() < chance and not is_sound]
        for draw in [*kinds, shadows, pits]:
            for flaw in draw(site):
                if defect := _add(flaw, film, grain, unsharpness, is_clear):
                    defects.append(defect)
    return defects


def _add(flaw: Flaw, film: np.ndarray, grain: np.ndarray, unsharpness: float, is_clear: np.ndarray) -> Defect | None:
    x, y, width, height = cv2.boundingRect((flaw.depth > 0.01).astype(np.uint8))
    if not width:
        return None
    x, y = max(x - 8, 0), max(y - 8, 0)
    depth = flaw.depth[y : y + height + 16, x : x + width + 16].astype(np.float32)
    depth = cv2.GaussianBlur(depth, (0, 0), unsharpness)
    x, y = x + flaw.window[1].start, y + flaw.window[0].start
    window = np.s_[y : y + depth.shape[0], x : x + depth.shape[1]]
    # As the eye sees it, which averages over a few grains.
    seen = cv2.GaussianBlur(depth, (0, 0), 1.2)
    ridge = cv2.dilate(seen, np.ones((21, 21), np.uint8))
    peak = float(np.median(ridge[seen > 0.3 * seen.max()]))
    mask = seen > _EDGE_SHARE * ridge.clip(0.6 * peak, 1.5 * peak)
    if mask.sum() < 6 or (~is_clear[window][mask]).mean() > 0.04:
        return None
    faintest = _FAINTEST[0] + (_FAINTEST[1] - _FAINTEST[0]) * min(1, (40 / mask.sum()) ** 0.5)
    film[window] -= depth * (flaw.strength * faintest * float(np.median(grain[window][mask])) / peak)
    if not flaw.name:
        return None
    is_clear[window] &= ~cv2.dilate(mask.astype(np.uint8), np.ones((3, 3), np.uint8)).astype(bool)
    outlines = tuple(outline + np.array([x, y]) for outline in region_outlines(mask))
    return Defect(flaw.name, extent(np.concatenate(outlines)), outlines)
