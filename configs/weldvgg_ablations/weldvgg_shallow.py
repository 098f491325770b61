# Table 16: WeldVGG with three blocks.
_base_ = "../weldvgg_224.py"

model = dict(backbone=dict(channels=(64, 128, 256)))
