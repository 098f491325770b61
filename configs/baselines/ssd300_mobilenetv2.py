# SSD with MobileNetV2 and depthwise heads (SSDLite).
_base_ = ["mmdet::ssd/ssdlite_mobilenetv2-scratch_8xb24-600e_coco.py#model", "../_base_/baseline.py"]

model = dict(
    backbone=dict(init_cfg=dict(_delete_=True, type="ImageNet", name="mobilenetv2_100.ra_in1k")),
    # Anchors from 14 px, in place of COCO's from 48 px. Its finest features are at stride 16.
    bbox_head=dict(
        num_classes=3,
        anchor_generator=dict(min_sizes=[14, 36, 72, 120, 180, 256], max_sizes=[36, 72, 120, 180, 256, 320]),
    ),
    test_cfg=dict(score_thr=0.01, max_per_img=300),
)

optim_wrapper = dict(optimizer=dict(lr=0.003))
