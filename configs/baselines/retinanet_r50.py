# RetinaNet with ResNet-50.
_base_ = ["mmdet::retinanet/retinanet_r50_fpn_1x_coco.py#model", "../_base_/baseline.py"]

model = dict(
    # COCO's recipe freezes the stem and BN, which suits neither conditioned films nor random weights.
    backbone=dict(
        frozen_stages=-1, norm_eval=False, init_cfg=dict(_delete_=True, type="ImageNet", name="resnet50.a1_in1k")
    ),
    # Anchors from 12 px, and slender ones, in place of COCO's from 32 px.
    bbox_head=dict(num_classes=3, anchor_generator=dict(octave_base_scale=1.5, ratios=[0.2, 1.0, 4.0])),
    test_cfg=dict(score_thr=0.01, max_per_img=300),
)
