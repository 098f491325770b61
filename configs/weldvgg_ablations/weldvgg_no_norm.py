# Table 16: WeldVGG on pixels from 0 to 1, not from -1 to 1.
_base_ = "../weldvgg_224.py"

model = dict(data_preprocessor=dict(mean=[0], std=[255]))
