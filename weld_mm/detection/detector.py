"""LF-YOLO, and our own detector."""

from typing import Any

from mmdet.models import SingleStageDetector
from mmdet.registry import MODELS
from torch import Tensor

from weld_mm.detection.channels import feature_levels, probe

Options = dict[str, Any]


class _FittedDetector(SingleStageDetector):
    """Tells its neck and its head their input channels, so that any width and any backbone fit."""

    strides: tuple[int, ...]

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
        self.levels = feature_levels(features, self.strides)
        features = [features[level] for level in self.levels]
        self.neck = MODELS.build(neck, default_args={"in_channels": [level.shape[1] for level in features]})
        channels = [level.shape[1] for level in probe(self.neck, features)]
        self.bbox_head = MODELS.build(
            bbox_head, default_args={"in_channels": channels, "train_cfg": train_cfg, "test_cfg": test_cfg}
        )

    def extract_feat(self, batch_inputs: Tensor) -> tuple[Tensor, ...]:
        features = self.backbone(batch_inputs)
        return self.neck([features[level] for level in self.levels])


@MODELS.register_module()
class LFYOLO(_FittedDetector):
    strides = (8, 16, 32)


@MODELS.register_module()
class WeldDetector(_FittedDetector):
    """Calls pixels rather than boxes, so that each indication has an outline and a crack of any length is one call."""

    strides = (4, 8, 16, 32)
