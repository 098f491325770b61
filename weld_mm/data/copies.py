"""Finds images that are copies of each other, and tiles that share pixels, in time that grows with their number."""

from collections import Counter
from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from weld_mm.data.fingerprints import SKETCH_LENGTH, Fingerprint, small_levels
from weld_mm.data.groups import Groups
from weld_mm.progress import with_progress
from weld_mm.radiograph.image import Source
from weld_mm.radiograph.reading import read_radiograph

_ALL_PAIRS_UP_TO = 4000
_HASH_TABLES = 40
_ALIKE_SKETCHES = 0.8
# Real images and their JPEGs at quality 75 reach 0.88 or more; different frames of one flat panel up to 0.45.
_SAME_GRAIN = 0.7
_MOST_FAILED_TRIES = 2
_GRAIN_SIDE = 48

_LEAST_SHARED_PATCHES = 4
_LEAST_SHARED_PART = 0.1
_PATTERN_FROM = 40  # a patch in this many images is a logo or a detector's fault


def find_copies(sources: Sequence[Source], prints: Sequence[Fingerprint]) -> Groups:
    """Equal pixels, or the same grain after a flip, a turn, an inversion, resizing or compression."""
    copies = Groups(len(prints))
    copies.join_equal([each.digest for each in prints])
    originals = np.array([index for index in range(len(prints)) if copies.leader(index) == index], int)
    sketches = np.array([prints[index].sketch for index in originals], np.float32).reshape(-1, SKETCH_LENGTH)
    failed: Counter[int] = Counter()
    for a, b in with_progress(originals[_alike_pairs(sketches)].tolist(), "Comparing alike images"):
        if copies.leader(a) == copies.leader(b) or min(failed[a], failed[b]) >= _MOST_FAILED_TRIES:
            continue
        if grain_agreement(sources[a], sources[b]) >= _SAME_GRAIN:
            copies.join(a, b)
        else:
            failed.update((a, b))
    return copies


def _alike_pairs(sketches: np.ndarray) -> np.ndarray:
    """(N, 2) indices, the most alike first."""
    if len(sketches) <= _ALL_PAIRS_UP_TO:
        pairs = np.argwhere(np.triu(np.abs(sketches @ sketches.T) >= _ALIKE_SKETCHES, 1))
    else:
        alike = (pairs[_likeness(sketches, pairs) >= _ALIKE_SKETCHES] for pairs in _colliding_pairs(sketches))
        pairs = np.unique(np.concatenate(list(alike)), axis=0)
    return pairs[np.argsort(-_likeness(sketches, pairs), kind="stable")]


def _likeness(sketches: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    parts = np.array_split(pairs, len(pairs) // 50_000 + 1)
    return np.concatenate([np.abs((sketches[part[:, 0]] * sketches[part[:, 1]]).sum(axis=1)) for part in parts])


def _colliding_pairs(sketches: np.ndarray) -> Iterator[np.ndarray]:
    """Alike vectors tend to lie nearest to the same one of some random directions; three such tests make a key."""
    rng = np.random.default_rng(0)
    choices = round(2 * len(sketches) ** (1 / 3))  # about eight keys for each image, so few collide by chance
    for _ in range(_HASH_TABLES):
        keys = np.zeros(len(sketches), np.int64)
        for directions in rng.standard_normal((3, SKETCH_LENGTH, choices), np.float32):
            keys = keys * choices + np.abs(sketches @ directions).argmax(axis=1)
        yield _pairs_with_equal_keys(keys, reach=4)


def _pairs_with_equal_keys(keys: np.ndarray, reach: int) -> np.ndarray:
    """Pairs each position with the next `reach` positions that have its key."""
    order = np.argsort(keys, kind="stable")
    ordered = keys[order]
    pairs = [np.zeros((0, 2), np.int64)]
    for step in range(1, reach + 1):
        equal = np.flatnonzero(ordered[step:] == ordered[:-step])
        if not equal.size:
            break
        pairs.append(np.column_stack([order[equal], order[equal + step]]))
    return np.concatenate(pairs)


def grain_agreement(first: Source, second: Source) -> float:
    """The best correlation of two images' fine detail, over the eight ways to lay one on the other."""
    pixels = [read_radiograph(source).pixels for source in (first, second)]
    side = min(_GRAIN_SIDE, *pixels[0].shape, *pixels[1].shape)
    a, b = (_grain(small_levels(image, side)) for image in pixels)
    layings = (view[::rows, ::columns] for view in (b, b.T) for rows in (1, -1) for columns in (1, -1))
    return max(abs(float((a * laid).sum())) for laid in layings)


def _grain(levels: np.ndarray) -> np.ndarray:
    """Detail that varies both ways, evened out so that edges and letters count no more than grain. Unit length."""
    second_difference = np.array([1, -2, 1], np.float32)
    detail = cv2.sepFilter2D(cv2.GaussianBlur(levels, (3, 3), 0), -1, second_difference, second_difference)
    detail /= np.sqrt(cv2.blur(detail**2, (7, 7)).clip(min=0)) + 1e-3
    return detail / (np.linalg.norm(detail) or 1)


def find_overlaps(prints: Sequence[Fingerprint]) -> list[tuple[int, int]]:
    """Pairs of images that have a fair part of their pixels in common, as overlapping tiles of one film do."""
    distinct = np.array(list({each.digest: index for index, each in enumerate(prints)}.values()), np.int64)
    counts = np.array([len(each.patches) for each in prints], np.int64)
    hashes = np.concatenate([np.zeros(0, np.uint64), *(prints[index].patches for index in distinct)])
    owners = np.repeat(distinct, counts[distinct])
    values, uses = np.unique(hashes, return_counts=True)
    is_shared = np.isin(hashes, values[(uses > 1) & (uses < _PATTERN_FROM)])
    pairs = owners[is_shared][_pairs_with_equal_keys(hashes[is_shared], reach=8)]
    keys, shared = np.unique(pairs[:, 0] * len(prints) + pairs[:, 1], return_counts=True)
    a, b = np.divmod(keys, max(len(prints), 1))
    enough = shared >= np.maximum(_LEAST_SHARED_PATCHES, _LEAST_SHARED_PART * np.minimum(counts[a], counts[b]))
    return list(zip(a[enough].tolist(), b[enough].tolist(), strict=True))
