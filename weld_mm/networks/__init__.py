"""Networks as plain descriptions, as checkpoints and as fast copies, whatever their task."""

from weld_mm.compat import mmdet_models

mmdet_models.install()
