# YOLOv3 with MobileNetV2.
_base_ = ["mmdet::yolo/yolov3_mobilenetv2_8xb24-320-300e_coco.py#model", "../_base_/baseline.py"]

model = dict(
    # ReLU6, with which timm's weights were trained.
    backbone=dict(
        act_cfg=dict(_delete_=True, type="ReLU6"),
        init_cfg=dict(_delete_=True, type="ImageNet", name="mobilenetv2_100.ra_in1k"),
    ),
    # The anchors of lf_yolo_quick_320.
    bbox_head=dict(
        num_classes=3,
        anchor_generator=dict(
            base_sizes=[
                [(28, 160), (140, 130), (260, 52)],
                [(12, 48), (52, 44), (150, 18)],
                [(8, 8), (20, 18), (48, 10)],
            ],
        ),
    ),
    test_cfg=dict(score_thr=0.01, max_per_img=300),
)

optim_wrapper = dict(optimizer=dict(lr=0.003))
