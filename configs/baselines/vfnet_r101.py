# VFNet with ResNet-101.
_base_ = "vfnet_r50.py"

model = dict(backbone=dict(depth=101, init_cfg=dict(name="resnet101.a1_in1k")))
