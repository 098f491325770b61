# LF-YOLO at width 0.75, with the paper's recipe.
_base_ = "lf_yolo_320.py"

model = dict(backbone=dict(width=0.75), neck=dict(width=0.75))
