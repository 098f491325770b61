"""Importing this registers WeldVGG, the tile data set and its metric with MMPretrain."""

import weld_mm.networks  # noqa: F401
from weld_mm.classification import datasets, metric  # noqa: F401
from weld_mm.classification.predictor import TileClassifier
from weld_mm.classification.weldvgg import FlattenNeck, WeldVGG

__all__ = ["FlattenNeck", "TileClassifier", "WeldVGG"]
