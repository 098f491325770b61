"""Importing this registers LF-YOLO and its training parts with MMDetection, and lets that run on mmcv-lite."""

from weld_mm.compat import mmdet_models

mmdet_models.install()

from weld_mm.detection import anchors, assignment, datasets, inferencer, losses, metric, transforms  # noqa: E402, F401
from weld_mm.detection.backbone import LFYOLOBackbone  # noqa: E402
from weld_mm.detection.blocks import EFE, RMF, GDConv, GhostConv  # noqa: E402
from weld_mm.detection.detector import LFYOLO  # noqa: E402
from weld_mm.detection.head import LFYOLOHead  # noqa: E402
from weld_mm.detection.neck import LFYOLONeck  # noqa: E402
from weld_mm.detection.predictor import FilmDetector  # noqa: E402

__all__ = ["EFE", "LFYOLO", "RMF", "FilmDetector", "GDConv", "GhostConv", "LFYOLOBackbone", "LFYOLOHead", "LFYOLONeck"]
