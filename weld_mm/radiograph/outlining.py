"""From a film's defect maps to its calls, each with an outline."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated

import cv2
import numpy as np
from msgspec import Meta, Struct

from weld_mm.radiograph.calls import Calls
from weld_mm.radiograph.conditioning import BYTE_GAIN, NEUTRAL
from weld_mm.radiograph.defect_maps import CLASS_STRIDE, STRIDE, DefectMaps
from weld_mm.radiograph.geometry import Box, extent, region_outlines

Chance = Annotated[float, Meta(gt=0, lt=1)]
Window = tuple[slice, slice]
_USUAL_CONTRAST, _STRONG = math.log(8), math.log(12)  # grains. Lead letters are stronger still
_EDGE = 12  # px
# The rest are in cells of the maps.
_MARGIN = 2
_USUAL_AREA, _LARGE_AREA = 30, 400
_WIDEST_CLUSTER = 40
_SHORTEST_LINE, _SLENDER = 12, 6  # the square of the length, over the area


@dataclass(frozen=True)
class _Region:
    window: Window
    # Above 0 inside it, and smooth across its edge, which can therefore be drawn finer than a cell.
    depth: np.ndarray
    score: float

    @property
    def cells(self) -> tuple[np.ndarray, np.ndarray]:
        rows, columns = np.nonzero(self.depth > 0)
        return rows + self.window[0].start, columns + self.window[1].start

    def outlines(self) -> list[np.ndarray]:
        corner = STRIDE * np.array([self.window[1].start, self.window[0].start])
        return [each + corner for each in region_outlines(cv2.resize(self.depth, None, fx=STRIDE, fy=STRIDE) > 0)]


class Outlining(Struct, frozen=True, forbid_unknown_fields=True):
    """The `test_cfg` of a model that calls pixels."""

    score_thr: float = 0.01
    # A cell is called where a defect is at least this likely there, and this likely to cover it.
    least_chance: Chance = 0.05
    outline_chance: Chance = 0.55
    # A call's score is the chance of its mean logit, which gains this much for each factor of e in its area and in its
    # contrast: the network is as sure of a small, faint flaw as of a gross one, and an inspector is not.
    size_gain: float = 0.3
    contrast_gain: Annotated[float, Meta(ge=0)] = 1.0
    # Touching pores are parted where the map between them sinks below this share of its peak. 0 parts none.
    neck_share: Annotated[float, Meta(ge=0, lt=1)] = 0.2
    # Slender calls up to about this many pixels apart are one, as the pieces of a crack are. 0 joins none.
    join_within: Annotated[int, Meta(ge=0, le=256)] = 8

    def calls(self, maps: DefectMaps, width: int, height: int, details: np.ndarray | None = None) -> Calls:
        """Best first. `details` is the first plane of `in_local_grains`; without it, contrast counts for nothing."""
        present, covered = maps.logits[:, : math.ceil(height / STRIDE), : math.ceil(width / STRIDE)]
        if np.isnan(present.max()):
            raise FloatingPointError("The network's output is not a number, so its weights or input are damaged.")
        scores, labels, outlines = [], [], []
        for group in self._joined(list(self._regions(present, covered, details))):
            score = max(region.score for region in group)
            if score >= self.score_thr and (parts := [part for region in group for part in region.outlines()]):
                if _is_films_edge(extent(np.concatenate(parts)), width, height):
                    continue
                scores.append(score)
                labels.append(_class_of(group, maps.class_logits))
                outlines.append(tuple(np.minimum(part, (width, height)) for part in parts))
        boxes = np.array([extent(np.concatenate(parts)) for parts in outlines]).reshape(-1, 4)
        calls = Calls(boxes, np.array(scores), np.array(labels, np.int64), outlines)
        return calls[np.argsort(-calls.scores, kind="stable")]

    def _regions(self, present: np.ndarray, covered: np.ndarray, details: np.ndarray | None) -> Iterator[_Region]:
        floors = _logit(self.least_chance), _logit(self.outline_chance)
        is_called = (present > floors[0]) & (covered > floors[1])
        _, numbers, stats, _ = cv2.connectedComponentsWithStats(is_called.view(np.uint8), connectivity=4)
        for number, (x, y, across, down, area) in enumerate(stats[1:].tolist(), 1):
            window = np.s_[max(y - _MARGIN, 0) : y + down + _MARGIN, max(x - _MARGIN, 0) : x + across + _MARGIN]
            logits, is_own = present[window], numbers[window] == number
            if self._score(logits[is_own].max(), area, _STRONG) < min(self.score_thr, 0.5):
                continue
            contrasts = (
                np.full(logits.shape, _USUAL_CONTRAST) if details is None else _contrasts(details, window, logits.shape)
            )
            depth = np.abs(np.minimum(logits - floors[0], covered[window] - floors[1]))
            is_cluster = self.neck_share and max(across, down) < _WIDEST_CLUSTER and not _is_slender(is_own)
            for part in _parted(is_own, depth, self.neck_share) if is_cluster else [is_own]:
                yield _Region(
                    window,
                    np.where(part, depth, -depth),
                    self._score(logits[part].mean(), part.sum(), contrasts[part].max()),
                )

    def _score(self, logit: float, area: int, contrast: float) -> float:
        logit += self.size_gain * math.log(min(area, _LARGE_AREA) / _USUAL_AREA)
        logit += self.contrast_gain * (min(contrast, _STRONG) - _USUAL_CONTRAST)
        return 0.5 + math.tanh(logit / 2) / 2

    def _joined(self, regions: list[_Region]) -> list[list[_Region]]:
        """Only likely calls are joined, so that a doubtful one cannot stretch a sure one."""
        is_line = [self.join_within and each.score >= 0.5 and _is_slender(each.depth > 0) for each in regions]
        lines = [each for each, chosen in zip(regions, is_line, strict=True) if chosen]
        groups = defaultdict(list)
        if lines:
            step = max(self.join_within // STRIDE // 2, 1)
            blocks = [tuple(axis // step for axis in each.cells) for each in lines]
            canvas = np.zeros(np.hstack(blocks).max(axis=1) + 1, np.uint8)
            for own in blocks:
                canvas[own] = 1
            numbers = cv2.connectedComponents(cv2.dilate(canvas, np.ones((2, 2), np.uint8)))[1]
            for line, (rows, columns) in zip(lines, blocks, strict=True):
                groups[numbers[rows[0], columns[0]]].append(line)
        return [*groups.values(), *([each] for each, chosen in zip(regions, is_line, strict=True) if not chosen)]


def _logit(chance: float) -> float:
    return math.log(chance / (1 - chance))


def _contrasts(details: np.ndarray, window: Window, shape: tuple[int, ...]) -> np.ndarray:
    """For each cell of the window, about the logarithm of its contrast in grains."""
    top, left = (STRIDE * side.start for side in window)
    patch = details[top : top + STRIDE * shape[0], left : left + STRIDE * shape[1]]
    cells = cv2.resize(patch, shape[::-1], interpolation=cv2.INTER_AREA).astype(np.float32)
    return np.abs(cv2.GaussianBlur(cells, (3, 3), 0.6) - NEUTRAL) / BYTE_GAIN


def _is_films_edge(box: Box, width: int, height: int) -> bool:
    """A sliver that runs along the image's border."""
    x1, y1, x2, y2 = box
    hugs_side, hugs_end = min(x2, width - x1) <= _EDGE, min(y2, height - y1) <= _EDGE
    return (hugs_side and y2 - y1 > 4 * _EDGE) or (hugs_end and x2 - x1 > 4 * _EDGE)


def _is_slender(mask: np.ndarray) -> bool:
    length = math.hypot(*cv2.boundingRect(mask.view(np.uint8))[2:])
    return length >= _SHORTEST_LINE and length**2 >= _SLENDER * int(mask.sum())


def _parted(mask: np.ndarray, depth: np.ndarray, share: float) -> list[np.ndarray]:
    """Each cell goes to the nearest of the cores that stand above that share of the peak."""
    is_core = mask & (depth > share * depth[mask].max())
    count, cores = cv2.connectedComponents(is_core.view(np.uint8), connectivity=4)
    if count <= 2:
        return [mask]
    distances = [cv2.distanceTransform((cores != core).view(np.uint8), cv2.DIST_L2, 3) for core in range(1, count)]
    nearest = np.argmin(distances, axis=0)
    return [mask & (nearest == core) for core in range(count - 1)]


def _class_of(group: list[_Region], class_logits: np.ndarray) -> int:
    rows, columns = np.hstack([region.cells for region in group]) // (CLASS_STRIDE // STRIDE)
    logits = class_logits[:, rows, columns]
    chances = np.exp(logits - logits.max(axis=0))
    return int((chances / chances.sum(axis=0)).sum(axis=1).argmax())
