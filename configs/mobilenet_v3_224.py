# MobileNetV3-Small from scratch, with the WeldVGG paper's recipe.
_base_ = "_base_/tiles.py"

model = dict(
    type="ImageClassifier",
    data_preprocessor=dict(mean=[127.5], std=[127.5]),
    # At the usual momentum of 0.01, BN's statistics need thousands of steps. Training itself is the same.
    backbone=dict(type="MobileNetV3", arch="small", norm_cfg=dict(type="BN", eps=0.001, momentum=0.2)),
    neck=dict(type="GlobalAveragePooling"),
    head=dict(
        type="StackedLinearClsHead",
        num_classes=4,
        in_channels=576,
        mid_channels=[1024],
        dropout_rate=0.2,
        act_cfg=dict(type="HSwish"),
        init_cfg=dict(type="Normal", layer="Linear", std=0.01),
    ),
)
