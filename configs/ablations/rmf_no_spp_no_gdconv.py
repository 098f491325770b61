# Table VI: no RMF.
_base_ = "../lf_yolo_x0.5_320.py"

model = dict(backbone=dict(rmf=dict(pool_sizes=(), dilations=())))
