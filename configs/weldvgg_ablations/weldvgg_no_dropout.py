# Table 16: WeldVGG without dropout.
_base_ = "../weldvgg_224.py"

model = dict(head=dict(dropout_rate=0.0))
