"""Joins the calls of overlapping tiles, so that one flaw is one call of its full length."""

from collections.abc import Iterator, Sequence

import numpy as np

from weld_mm.radiograph.calls import Calls
from weld_mm.radiograph.geometry import box_areas, box_iou, intersect

_SAME_FLAW = 0.3  # agreement of two calls, inside the area that both tiles see
_EDGE = 4.0  # px; a box that ends this near a tile's edge is taken to be cut by it
_CREDIBLE = 0.5  # share of a flaw's best score from which another tile's call may decide its class


def stitch(per_tile: Sequence[Calls], windows: np.ndarray, severity: Sequence[int]) -> Calls:
    """`per_tile` holds the calls of each of `windows`, in film pixels. Calls of one tile are never joined."""
    calls = Calls.concatenate(per_tile)
    counts = [len(part) for part in per_tile]
    tile_of = np.repeat(np.arange(len(per_tile)), counts)
    first_call = np.cumsum([0, *counts])

    links = []
    for a, b in _overlapping_tiles(windows):
        if counts[a] and counts[b]:
            agreement = _agreement(per_tile[a].boxes, per_tile[b].boxes, windows[a], windows[b])
            for i, j in zip(*np.nonzero(agreement >= _SAME_FLAW), strict=True):
                strength = agreement[i, j] * per_tile[a].scores[i] * per_tile[b].scores[j]
                links.append((-strength, int(first_call[a] + i), int(first_call[b] + j)))

    flaw_of = {index: [index] for index in range(len(calls))}
    for _, i, j in sorted(links):
        if not set(tile_of[flaw_of[i]]) & set(tile_of[flaw_of[j]]):
            joined = flaw_of[i] + flaw_of[j]
            flaw_of.update(dict.fromkeys(joined, joined))

    flaws = [np.array(members) for index, members in flaw_of.items() if index == members[0]]
    fused = Calls.concatenate([_fuse(calls[members], windows[tile_of[members]], severity) for members in flaws])
    return fused[np.argsort(-fused.scores, kind="stable")]


def _overlapping_tiles(windows: np.ndarray) -> Iterator[tuple[int, int]]:
    for a, window in enumerate(windows):
        for later in np.flatnonzero(box_areas(intersect(window, windows[a + 1 :])) > 0):
            yield a, a + 1 + int(later)


def _agreement(boxes_a: np.ndarray, boxes_b: np.ndarray, window_a: np.ndarray, window_b: np.ndarray) -> np.ndarray:
    """(N, M): how well two tiles' calls agree on the area that both see, from 0 to 1."""
    shared = intersect(window_a, window_b)
    seen_a, seen_b = intersect(boxes_a, shared), intersect(boxes_b, shared)
    agreement = box_iou(seen_a, seen_b)

    # The boxes of a slanting crack share only its piece in that area, however well they agree.
    # Where both run right through the area, their common part is measured against that piece.
    common = box_areas(intersect(seen_a[:, None], seen_b[None]))
    for axis in (0, 1):
        if window_a[axis] != window_b[axis]:
            piece_a, piece_b = _piece_area(boxes_a, seen_a, shared, axis), _piece_area(boxes_b, seen_b, shared, axis)
            expected = np.maximum(piece_a[:, None], piece_b[None])
            agreement = np.maximum(
                agreement, np.minimum(common / expected, expected.clip(max=1e12) / common.clip(1e-9))
            )
    return agreement


def _piece_area(boxes: np.ndarray, seen: np.ndarray, shared: np.ndarray, axis: int) -> np.ndarray:
    """The box area of a corner-to-corner line's piece inside `shared`; infinite unless it runs through along `axis`."""
    runs_through = (boxes[:, axis] <= shared[axis] + _EDGE) & (boxes[:, axis + 2] >= shared[axis + 2] - _EDGE)
    share = (seen[:, axis + 2] - seen[:, axis]) / (boxes[:, axis + 2] - boxes[:, axis])
    area = box_areas(seen) * share
    return np.where(runs_through & (area > 0), area, np.inf)


def _fuse(members: Calls, windows: np.ndarray, severity: Sequence[int]) -> Calls:
    """Starts from the best call, and adds what other tiles saw beyond the tiles used so far."""
    if len(members) == 1:
        return members
    order = np.argsort(-members.scores, kind="stable")
    box, seen = members.boxes[order[0]], windows[order[0]]
    for other, window in zip(members.boxes[order[1:]], windows[order[1:]], strict=True):
        if (other[:2] < seen[:2]).any() or (other[2:] > seen[2:]).any():
            box, seen = _hull(box, other), _hull(seen, window)
    best = members.scores[order[0]]
    credible = [members.labels[index] for index in order if members.scores[index] >= _CREDIBLE * best]
    return Calls(box[None], np.array([best]), np.array([max(credible, key=lambda label: severity[label])]))


def _hull(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.concatenate([np.minimum(first[:2], second[:2]), np.maximum(first[2:], second[2:])])
