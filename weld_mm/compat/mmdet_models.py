"""Imports `mmdet.models`, and mends what is broken in its last release."""

import warnings
from functools import wraps
from importlib import import_module
from typing import Any

from weld_mm.compat import config_bases, mmcv_ops


def install() -> None:
    config_bases.install()
    mmcv_ops.install()
    # Every MobileNetV3 would warn of a default that it does not use.
    warnings.filterwarnings("ignore", "In MMCV v1.4.4, we modified")
    # mmdet imports mmpretrain, whose multimodal models crash on import under transformers 5.
    import_module("mmpretrain.utils.dependency").WITH_MULTIMODAL = False  # type: ignore[attr-defined]
    _mend_ssd_head(import_module("mmdet.models").SSDHead)
    import_module("weld_mm.compat.dynamic_rcnn")


def _mend_ssd_head(head_class: Any) -> None:
    """Every prediction reads `loss_cls`, which this head never sets. On the class it would hide a subclass's own."""
    stock_init = head_class.__init__

    @wraps(stock_init)
    def init(self: Any, *args: Any, **kwargs: Any) -> None:
        stock_init(self, *args, **kwargs)
        self.loss_cls = None

    head_class.__init__ = init
