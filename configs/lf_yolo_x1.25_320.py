# LF-YOLO at width 1.25, with the paper's recipe.
_base_ = "lf_yolo_320.py"

model = dict(backbone=dict(width=1.25), neck=dict(width=1.25))
