"""Joins the calls of overlapping tiles, so that one flaw is one call of its full length."""

from collections.abc import Sequence

import numpy as np

from weld_mm.radiograph.calls import Calls
from weld_mm.radiograph.geometry import box_areas, box_iou, intersect

_SAME_FLAW = 0.3  # agreement of two calls, inside the area that both tiles see
_SAME_BOX = 0.5  # IoU
_EDGE = 4.0  # px; a box that ends this near a tile's edge is taken to be cut by it
_CREDIBLE = 0.5  # share of a flaw's best score from which another tile's call may decide its class


def stitch(per_tile: Sequence[Calls], windows: np.ndarray, severity: Sequence[int]) -> Calls:
    """`per_tile` holds the calls of each of `windows`, in film pixels. Calls of one tile are never joined."""
    calls = Calls.concatenate(per_tile)
    counts = [len(part) for part in per_tile]
    tile_of = np.repeat(np.arange(len(per_tile)), counts)
    first_call = np.cumsum([0, *counts])

    first, second = _touching_calls(calls.boxes, first_call, windows)
    agreement = _agreement(calls.boxes[first], calls.boxes[second], windows[tile_of[first]], windows[tile_of[second]])
    strengths, is_link = agreement * calls.scores[first] * calls.scores[second], agreement >= _SAME_FLAW
    links = zip((-strengths[is_link]).tolist(), first[is_link].tolist(), second[is_link].tolist(), strict=True)

    flaw_of = {index: [index] for index in range(len(calls))}
    for _, i, j in sorted(links):
        if not set(tile_of[flaw_of[i]]) & set(tile_of[flaw_of[j]]):
            joined = flaw_of[i] + flaw_of[j]
            flaw_of.update(dict.fromkeys(joined, joined))

    flaws = [np.array(members) for index, members in flaw_of.items() if index == members[0]]
    fused = Calls.concatenate([_fuse(calls[members], windows[tile_of[members]], severity) for members in flaws])
    return fused[np.argsort(-fused.scores, kind="stable")]


def _touching_calls(boxes: np.ndarray, first_call: np.ndarray, windows: np.ndarray) -> np.ndarray:
    """(2, N): the pairs of calls from different tiles whose boxes overlap."""
    pairs = [np.zeros((2, 0), int)]
    for tile in np.flatnonzero(np.diff(first_call)):
        later = tile + 1 + np.flatnonzero(box_areas(intersect(windows[tile], windows[tile + 1 :])) > 0)
        others = np.array([index for each in later for index in range(first_call[each], first_call[each + 1])], int)
        own = boxes[first_call[tile] : first_call[tile + 1]]
        rows, columns = np.nonzero(box_iou(own, boxes[others]))
        pairs.append(np.array([first_call[tile] + rows, others[columns]]))
    return np.hstack(pairs)


def _agreement(boxes_a: np.ndarray, boxes_b: np.ndarray, windows_a: np.ndarray, windows_b: np.ndarray) -> np.ndarray:
    """For each pair of calls, how well they agree on the area that both tiles see, from 0 to 1."""
    shared = intersect(windows_a, windows_b)
    seen_a, seen_b = intersect(boxes_a, shared), intersect(boxes_b, shared)
    common = box_areas(intersect(seen_a, seen_b))
    agreement = common / np.maximum(box_areas(seen_a) + box_areas(seen_b) - common, 1e-12)
    # The boxes of a slanting crack share only its piece in that area, however well they agree.
    # Where both run right through the area, their common part is measured against that piece.
    for axis in (0, 1):
        expected = np.maximum(_piece_area(boxes_a, seen_a, shared, axis), _piece_area(boxes_b, seen_b, shared, axis))
        slanting = np.minimum(common / expected, expected.clip(max=1e12) / common.clip(1e-9))
        agreement = np.maximum(agreement, slanting * (windows_a[:, axis] != windows_b[:, axis]))
    return agreement


def _piece_area(boxes: np.ndarray, seen: np.ndarray, shared: np.ndarray, axis: int) -> np.ndarray:
    """The box area of a corner-to-corner line's piece inside `shared`; infinite unless it runs through along `axis`."""
    runs_through = (boxes[:, axis] <= shared[:, axis] + _EDGE) & (boxes[:, axis + 2] >= shared[:, axis + 2] - _EDGE)
    share = (seen[:, axis + 2] - seen[:, axis]) / (boxes[:, axis + 2] - boxes[:, axis])
    area = box_areas(seen) * share
    return np.where(runs_through & (area > 0), area, np.inf)


def _fuse(members: Calls, windows: np.ndarray, severity: Sequence[int]) -> Calls:
    """Starts from the best call, and adds what other tiles saw beyond the tiles used so far."""
    if len(members) == 1:
        return members
    order = np.argsort(-members.scores, kind="stable")
    box, seen = members.boxes[order[0]], windows[order[0]]
    # Tiles that see all of the flaw share the say, so that its box does not jump when two scores change places.
    margins = np.hstack([members.boxes[:, :2] - windows[:, :2], windows[:, 2:] - members.boxes[:, 2:]])
    is_whole = (margins.min(axis=1) > _EDGE) & (box_iou(box[None], members.boxes)[0] > _SAME_BOX)
    if is_whole[order[0]]:
        box = np.average(members.boxes, axis=0, weights=is_whole * members.scores**2)
    for other, window in zip(members.boxes[order[1:]], windows[order[1:]], strict=True):
        if (other[:2] < seen[:2]).any() or (other[2:] > seen[2:]).any():
            box, seen = _hull(box, other), _hull(seen, window)
    best = members.scores[order[0]]
    credible = [members.labels[index] for index in order if members.scores[index] >= _CREDIBLE * best]
    return Calls(box[None], np.array([best]), np.array([max(credible, key=lambda label: severity[label])]))


def _hull(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.concatenate([np.minimum(first[:2], second[:2]), np.maximum(first[2:], second[2:])])
