# MobileNetV3-Small, started from ImageNet weights. It is not in the paper.
_base_ = "mobilenet_v3_224.py"

model = dict(
    data_preprocessor=dict(mean=[123.675, 116.28, 103.53], std=[58.395, 57.12, 57.375]),
    backbone=dict(norm_cfg=dict(eps=1e-5), init_cfg=dict(type="ImageNet", name="mobilenetv3_small_100.lamb_in1k")),
)
