# Table 16: WeldVGG on one channel.
_base_ = "../weldvgg_224.py"

preprocessing = dict(channels=1)
model = dict(backbone=dict(in_channels=1))
