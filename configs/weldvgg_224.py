# WeldVGG, with the paper's recipe: 30 epochs of Adam, and the checkpoint of the best validation macro-F1.
_base_ = "_base_/tiles.py"

model = dict(
    type="ImageClassifier",
    data_preprocessor=dict(mean=[127.5], std=[127.5]),
    backbone=dict(type="WeldVGG", channels=(64, 128, 256, 512), in_channels=3),
    neck=dict(type="FlattenNeck"),
    # Training sets num_classes from the data, and in_channels from the backbone and the input size.
    head=dict(
        type="StackedLinearClsHead", num_classes=4, in_channels=100352, mid_channels=[512, 256], dropout_rate=0.5
    ),
)
