"""Finding weld defects in X-ray radiographs, on MMDetection and MMPretrain."""

__version__ = "0.2.0"
