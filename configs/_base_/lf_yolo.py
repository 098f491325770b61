model = dict(
    type="LFYOLO",
    data_preprocessor=dict(type="DetDataPreprocessor", mean=[0, 0, 0], std=[255, 255, 255], pad_size_divisor=32),
    backbone=dict(type="LFYOLOBackbone", width=1.0, rmf=dict(pool_sizes=(5, 9, 13), dilations=(1, 5, 9))),
    neck=dict(type="LFYOLONeck", width=1.0),
    # Training sets num_classes from the data. box_loss="iou" is the paper's equation 7.
    bbox_head=dict(type="LFYOLOHead", num_classes=3, box_loss="ciou", loss=dict(type="YOLOMeanLoss")),
    train_cfg=dict(assigner=dict(type="AnchorRatioAssigner", max_ratio=4, neighbours=False)),
    test_cfg=dict(score_thr=0.01, iou_threshold=0.45),
)
