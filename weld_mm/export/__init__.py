"""Writes a checkpoint as an ONNX file that inspection runs without torch."""
