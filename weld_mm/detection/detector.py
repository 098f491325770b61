"""The LF-YOLO detector."""

from collections.abc import Sequence
from typing import Any

import torch
from mmdet.models import SingleStageDetector
from mmdet.registry import MODELS
from torch import Tensor, nn

Options = dict[str, Any]
_PROBE_SIDE = 128


@torch.no_grad()
def probe(module: nn.Module, inputs: Sequence[Tensor] | None = None, side: int = _PROBE_SIDE) -> Sequence[Tensor]:
    """A backbone's features of a blank image, or a neck's of those, from which to read channel counts."""
    module.train(False)
    outputs = module(torch.zeros(1, 3, side, side) if inputs is None else inputs)
    module.train(True)
    return outputs


@MODELS.register_module()
class LFYOLO(SingleStageDetector):
    """Tells its neck and its head their input channels, so that any width and any backbone fit."""

    def __init__(
        self,
        backbone: Options,
        neck: Options,
        bbox_head: Options,
        train_cfg: Options | None = None,
        test_cfg: Options | None = None,
        data_preprocessor: Options | None = None,
        init_cfg: Options | None = None,
    ) -> None:
        # The parent's constructor would build the three parts without their channel counts.
        super(SingleStageDetector, self).__init__(data_preprocessor, init_cfg)
        self.train_cfg, self.test_cfg = train_cfg, test_cfg
        self.backbone = MODELS.build(backbone)
        features = probe(self.backbone)
        self.neck = MODELS.build(neck, default_args={"in_channels": [level.shape[1] for level in features]})
        channels = [level.shape[1] for level in probe(self.neck, features)]
        self.bbox_head = MODELS.build(
            bbox_head, default_args={"in_channels": channels, "train_cfg": train_cfg, "test_cfg": test_cfg}
        )
