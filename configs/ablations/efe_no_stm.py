# Table V: EFE with its Ghost conv, but without the split.
_base_ = "../lf_yolo_x0.5_320.py"

model = dict(backbone=dict(efe=dict(split_ratio=0)))
