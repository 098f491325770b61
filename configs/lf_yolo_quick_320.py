# LF-YOLO at width 0.5 on flattened films, with a recipe that learns in minutes on a CPU.
_base_ = ["_base_/lf_yolo.py", "_base_/films.py", "_base_/schedule_quick.py", "_base_/runtime.py"]

preprocessing = dict(conditioning="flatten", pad_value=128)

model = dict(
    data_preprocessor=dict(mean=[128, 128, 128], std=[64, 64, 64], pad_value=128),
    backbone=dict(width=0.5),
    neck=dict(width=0.5),
    bbox_head=dict(
        # Pores, and slender flaws along and across the weld.
        anchors=[
            [(8, 8), (20, 18), (48, 10)],
            [(12, 48), (52, 44), (150, 18)],
            [(28, 160), (140, 130), (260, 52)],
        ],
        loss=dict(type="YOLOPerPositiveLoss"),
    ),
    train_cfg=dict(assigner=dict(max_ratio=3, neighbours=True)),
    test_cfg=dict(iou_threshold=0.3, vote_iou=0.5),
)
