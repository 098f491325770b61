"""Small summaries of an image's pixels, by which its copies and its overlapping tiles are found."""

import hashlib
from dataclasses import dataclass

import cv2
import numpy as np

from weld_mm.radiograph.image import Radiograph
from weld_mm.radiograph.levels import scale_levels

_THUMBNAIL = 32
# Even frequencies do not change when an image is mirrored. Frequency 0 is left out: all welds share a profile.
_FREQUENCIES = np.arange(2, _THUMBNAIL, 2)
_UPPER = np.triu_indices(len(_FREQUENCIES))
_WHITENING = np.hypot(*np.meshgrid(_FREQUENCIES, _FREQUENCIES))[_UPPER]
SKETCH_LENGTH = len(_WHITENING)

_PATCH = 8
_PATCH_WEIGHTS = np.random.default_rng(0).integers(2**64, size=(_PATCH, _PATCH), dtype=np.uint64)
_BAND_ROWS = 512


@dataclass(frozen=True, slots=True)
class Fingerprint:
    digest: str  # equal for equal pixels
    sketch: np.ndarray  # a unit vector that flips, turns, resizing and compression barely change
    patches: np.ndarray  # hashes of a few 8×8 patches, chosen by their content, so alike in overlapping tiles
    polarity: str  # the polarity used and its source, noted here because the image is decoded only once


def fingerprint(radiograph: Radiograph) -> Fingerprint:
    pixels = radiograph.pixels
    digest = hashlib.sha256(str(pixels.shape).encode())
    digest.update(np.ascontiguousarray(pixels).data)
    polarity = f"{radiograph.polarity} ({radiograph.polarity_source})"
    return Fingerprint(digest.hexdigest()[:16], _sketch(pixels), _patch_hashes(pixels), polarity)


def small_levels(pixels: np.ndarray, side: int) -> np.ndarray:
    """A square thumbnail in which burnt-in text does not outweigh the rest."""
    levels = pixels.astype(np.float32) if pixels.dtype == np.uint8 else scale_levels(pixels).clip(0, 255)
    return cv2.resize(levels, (side, side), interpolation=cv2.INTER_AREA)


def _sketch(pixels: np.ndarray) -> np.ndarray:
    spectrum = cv2.dct(small_levels(pixels, _THUMBNAIL))[2::2, 2::2]
    sketch = (spectrum + spectrum.T)[_UPPER] * _WHITENING
    return (sketch / (np.linalg.norm(sketch) or 1)).astype(np.float16)


def _patch_hashes(pixels: np.ndarray) -> np.ndarray:
    """About one patch in a thousand."""
    found = [np.zeros(0, np.uint64)]
    if pixels.shape[1] < _PATCH:
        return found[0]
    for top in range(0, len(pixels) - _PATCH + 1, _BAND_ROWS):
        band = pixels[top : top + _BAND_ROWS + _PATCH - 1]
        band = band.astype(np.float32).view(np.uint32) if band.dtype.kind == "f" else band.astype(np.uint32)
        # A cheap hash of five of each patch's pixels chooses the patches; a full one then names them.
        rows = band[:, :-7] * np.uint32(0x9E3779B1) + band[:, 7:] * np.uint32(0x85EBCA6B)
        rough = rows[:-7] * np.uint32(0xC2B2AE35) + rows[7:] + band[3:-4, 3:-4] * np.uint32(0x27D4EB2F)
        chosen = np.flatnonzero(rough - np.uint32(2**31) < 2**22)
        # A flat area whose level happens to be chosen would bring every one of its patches.
        y, x = np.divmod(chosen[: 1 + rough.size // 64], rough.shape[1])
        patches = np.lib.stride_tricks.sliding_window_view(band, (_PATCH, _PATCH))[y, x]
        has_grain = (patches[:, 1:] != patches[:, :-1]).mean(axis=(1, 2)) > 0.4
        has_grain &= (patches[:, :, 1:] != patches[:, :, :-1]).mean(axis=(1, 2)) > 0.4
        found.append((patches[has_grain] * _PATCH_WEIGHTS).sum(axis=(1, 2), dtype=np.uint64))
    return np.unique(np.concatenate(found))
