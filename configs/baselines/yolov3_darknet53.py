# YOLOv3 with Darknet-53.
_base_ = ["mmdet::yolo/yolov3_d53_8xb8-ms-608-273e_coco.py#model", "../_base_/baseline.py"]

model = dict(
    data_preprocessor=dict(mean=[123.675, 116.28, 103.53], std=[58.395, 57.12, 57.375]),
    # The slope with which timm's weights were trained.
    backbone=dict(
        norm_eval=False,
        act_cfg=dict(type="LeakyReLU", negative_slope=0.01),
        init_cfg=dict(_delete_=True, type="ImageNet", name="darknet53.c2ns_in1k"),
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
