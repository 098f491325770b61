"""Why a model said what it said: Grad-CAM++, ROAD and feature maps."""

from weld_mm.explain.classifiers import ClassifierExplainer, Explanation
from weld_mm.explain.detectors import DetectorExplainer
from weld_mm.explain.road import Road

__all__ = ["ClassifierExplainer", "DetectorExplainer", "Explanation", "Road"]
