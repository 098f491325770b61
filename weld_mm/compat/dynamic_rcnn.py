"""Dynamic R-CNN adapts its IoU threshold and its loss's beta as it trains, but leaves them out of its checkpoints."""

from typing import Any

from mmdet.registry import HOOKS
from mmengine.hooks import Hook
from mmengine.runner import Runner

_KEY = "dynamic_rcnn"


def _head(runner: Runner) -> Any:
    return getattr(runner.model, "module", runner.model).roi_head


@HOOKS.register_module()
class DynamicRCNNStateHook(Hook):
    def before_save_checkpoint(self, runner: Runner, checkpoint: dict[str, Any]) -> None:
        head = _head(runner)
        checkpoint[_KEY] = {
            "ious": [
                float(getattr(head.bbox_assigner, name)) for name in ("pos_iou_thr", "neg_iou_thr", "min_pos_iou")
            ],
            "beta": float(head.bbox_head.loss_bbox.beta),
            "histories": [list(map(float, history)) for history in (head.iou_history, head.beta_history)],
        }

    def after_load_checkpoint(self, runner: Runner, checkpoint: dict[str, Any]) -> None:
        head, state = _head(runner), checkpoint[_KEY]
        head.bbox_assigner.pos_iou_thr, head.bbox_assigner.neg_iou_thr, head.bbox_assigner.min_pos_iou = state["ious"]
        head.bbox_head.loss_bbox.beta = state["beta"]
        head.iou_history, head.beta_history = state["histories"]
