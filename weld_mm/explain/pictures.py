"""Saliency over a tile, and a layer's feature maps."""

from collections.abc import Sequence

import cv2
import numpy as np

from weld_mm.explain.classifiers import Explanation
from weld_mm.explain.detectors import CallExplanation
from weld_mm.explain.saliency import Saliency
from weld_mm.radiograph.drawing import Picture, sheet
from weld_mm.radiograph.geometry import Box

_SIDE = 320
_MOST_FEATURES, _FEATURE_SIDE = 64, 150
_WARNING = (80, 200, 255)


def _pair(tile: np.ndarray, saliency: Saliency, title: str, caption: str, box: Sequence[float] = ()) -> np.ndarray:
    """The tile, and beside it the tile under its map."""
    plain, heated = (Picture(tile[..., 0], _SIDE, _SIDE, max_zoom=8) for _ in "ab")
    heat = saliency.at_size(*heated.pixels.shape[1::-1])
    colours, share = cv2.applyColorMap((255 * heat).astype(np.uint8), cv2.COLORMAP_TURBO), 0.6 * heat[..., None] ** 0.5
    heated.pixels = (heated.pixels * (1 - share) + colours * share).astype(np.uint8)
    if box:
        corners: Box = box[0], box[1], box[2], box[3]
        plain.mark(corners, _WARNING)
        heated.mark(corners, (255, 255, 255))
    plain.caption(caption)
    remark = [("EMPTY MAP", _WARNING)] * saliency.is_empty
    return np.hstack([plain.titled(title, width=_SIDE), heated.titled("Grad-CAM++", remark, width=_SIDE)])


def draw_explanation(explanation: Explanation, caption: str) -> np.ndarray:
    title = f"{explanation.predicted} {explanation.probabilities[explanation.predicted]:.2f}"
    return _pair(explanation.tile, explanation.saliency, title, caption)


def draw_call(call: CallExplanation, caption: str) -> np.ndarray:
    return _pair(call.tile, call.saliency, f"{call.name} {call.score:.2f}", caption, call.box_in_tile)


def draw_features(features: np.ndarray, layer: str) -> np.ndarray:
    """The channels that vary most, each on its own scale."""
    panels: list[np.ndarray] = []
    for channel in np.sort(np.argsort(-features.std(axis=(1, 2)), kind="stable")[:_MOST_FEATURES]):
        values = features[channel] - features[channel].min()
        levels = (255 * values / (values.max() or 1)).astype(np.uint8)
        large = cv2.resize(levels, (_FEATURE_SIDE, _FEATURE_SIDE), interpolation=cv2.INTER_NEAREST)
        picture = Picture(large, _FEATURE_SIDE, _FEATURE_SIDE)
        picture.pixels = cv2.applyColorMap(large, cv2.COLORMAP_VIRIDIS)
        picture.caption(layer)
        panels.append(picture.titled(f"channel {channel}", width=_FEATURE_SIDE))
    return sheet(panels, 8 * (_FEATURE_SIDE + 6))
