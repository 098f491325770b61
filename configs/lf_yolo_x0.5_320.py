# LF-YOLO at width 0.5, with the paper's recipe.
_base_ = "lf_yolo_320.py"

model = dict(backbone=dict(width=0.5), neck=dict(width=0.5))
