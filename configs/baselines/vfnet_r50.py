# VFNet with ResNet-50.
_base_ = ["mmdet::vfnet/vfnet_r50_fpn_1x_coco.py#model", "../_base_/baseline.py"]

model = dict(
    # COCO's recipe freezes the stem and BN, which suits neither conditioned films nor random weights.
    backbone=dict(
        frozen_stages=-1, norm_eval=False, init_cfg=dict(_delete_=True, type="ImageNet", name="resnet50.a1_in1k")
    ),
    # It assigns boxes by these anchors: from 24 px, in place of COCO's from 64 px.
    bbox_head=dict(
        num_classes=3,
        anchor_generator=dict(
            type="AnchorGenerator",
            ratios=[1.0],
            octave_base_scale=3,
            scales_per_octave=1,
            center_offset=0.0,
            strides=[8, 16, 32, 64, 128],
        ),
    ),
    test_cfg=dict(score_thr=0.01, max_per_img=300),
)
