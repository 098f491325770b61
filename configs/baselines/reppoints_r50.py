# RepPoints with ResNet-50.
_base_ = ["mmdet::reppoints/reppoints-moment_r50_fpn-gn_head-gn_1x_coco.py#model", "../_base_/baseline.py"]

model = dict(
    # COCO's recipe freezes the stem and BN, which suits neither conditioned films nor random weights.
    backbone=dict(
        frozen_stages=-1, norm_eval=False, init_cfg=dict(_delete_=True, type="ImageNet", name="resnet50.a1_in1k")
    ),
    bbox_head=dict(num_classes=3),
    test_cfg=dict(score_thr=0.01, max_per_img=300),
)
