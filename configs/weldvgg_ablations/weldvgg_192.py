# Table 16: WeldVGG at 192 px.
_base_ = "../weldvgg_224.py"

tiling = dict(input_size=192)
