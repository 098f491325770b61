# LF-YOLO at width 0.75 on COCO.
_base_ = "lf_yolo_640.py"

model = dict(backbone=dict(width=0.75), neck=dict(width=0.75))
