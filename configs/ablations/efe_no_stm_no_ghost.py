# Table V: EFE without the split and with a plain conv.
_base_ = "../lf_yolo_x0.5_320.py"

model = dict(backbone=dict(efe=dict(split_ratio=0, ghost=False)))
