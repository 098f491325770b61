# WeldVGG with an eighth of its channels, for a CPU. It is not in the paper.
_base_ = "weldvgg_224.py"

model = dict(backbone=dict(channels=(8, 16, 32, 64)), head=dict(mid_channels=[128, 64]))
optim_wrapper = dict(optimizer=dict(lr=0.0005))
