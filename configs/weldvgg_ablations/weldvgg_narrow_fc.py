# Table 16: WeldVGG with dense layers of half the width.
_base_ = "../weldvgg_224.py"

model = dict(head=dict(mid_channels=[256, 128]))
