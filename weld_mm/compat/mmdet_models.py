"""Imports `mmdet.models`, and mends what is broken in its last release."""

from importlib import import_module

from weld_mm.compat import config_bases, mmcv_ops


def install() -> None:
    config_bases.install()
    mmcv_ops.install()
    # mmdet imports mmpretrain, whose multimodal models crash on import under transformers 5.
    import_module("mmpretrain.utils.dependency").WITH_MULTIMODAL = False  # type: ignore[attr-defined]
    import_module("mmdet.models")
