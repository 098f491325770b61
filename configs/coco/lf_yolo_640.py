# LF-YOLO at width 1 on COCO, with the paper's schedule: 300 epochs at 640 px.
_base_ = ["../_base_/lf_yolo.py", "../_base_/coco.py", "../_base_/schedule_paper.py", "../_base_/runtime.py"]

model = dict(
    data_preprocessor=dict(bgr_to_rgb=True, pad_value=114),
    bbox_head=dict(num_classes=80),
    test_cfg=dict(score_thr=0.001, iou_threshold=0.6, per_class=True, max_per_img=100),
)
train_cfg = dict(max_epochs=300, val_interval=10)
# Without FitAnchorsHook: the anchors are COCO's already.
custom_hooks = [dict(type="EMAHook", ema_type="RampedEMA", decay=0.9999, ramp_steps=2000)]
