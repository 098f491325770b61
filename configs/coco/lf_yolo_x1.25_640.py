# LF-YOLO at width 1.25 on COCO.
_base_ = "lf_yolo_640.py"

model = dict(backbone=dict(width=1.25), neck=dict(width=1.25))
