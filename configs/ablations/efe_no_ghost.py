# Table V: EFE with the split, but with a plain conv.
_base_ = "../lf_yolo_x0.5_320.py"

model = dict(backbone=dict(efe=dict(ghost=False)))
