# Table VI: RMF with its pools, but without the GDConvs.
_base_ = "../lf_yolo_x0.5_320.py"

model = dict(backbone=dict(rmf=dict(dilations=())))
