"""Importing this registers our detectors and their training parts with MMDetection, and lets that run on mmcv-lite."""

import weld_mm.networks  # noqa: F401
from weld_mm.detection import anchors, assignment, datasets, inferencer, losses, metric, pixel_targets, transforms  # noqa: F401
from weld_mm.detection.backbone import LFYOLOBackbone
from weld_mm.detection.blocks import EFE, RMF, GDConv, GhostConv
from weld_mm.detection.detector import LFYOLO, WeldDetector
from weld_mm.detection.head import LFYOLOHead
from weld_mm.detection.neck import LFYOLONeck
from weld_mm.detection.pixel_head import PixelHead
from weld_mm.detection.plain_network import TopDownNeck, WeldBackbone
from weld_mm.detection.predictor import FilmDetector

__all__ = [
    "EFE",
    "LFYOLO",
    "RMF",
    "FilmDetector",
    "GDConv",
    "GhostConv",
    "LFYOLOBackbone",
    "LFYOLOHead",
    "LFYOLONeck",
    "PixelHead",
    "TopDownNeck",
    "WeldBackbone",
    "WeldDetector",
]
