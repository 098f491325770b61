# Faster R-CNN with ResNet-50.
_base_ = ["mmdet::faster_rcnn/faster-rcnn_r50_fpn_1x_coco.py#model", "../_base_/baseline.py"]

model = dict(
    # COCO's recipe freezes the stem and BN, which suits neither conditioned films nor random weights.
    backbone=dict(
        frozen_stages=-1, norm_eval=False, init_cfg=dict(_delete_=True, type="ImageNet", name="resnet50.a1_in1k")
    ),
    # Anchors from 12 px, and slender ones, in place of COCO's from 32 px.
    rpn_head=dict(anchor_generator=dict(scales=[3], ratios=[0.2, 1.0, 4.0])),
    roi_head=dict(bbox_head=dict(num_classes=3)),
    # A tile has a tenth of a COCO image's area, and needs fewer proposals.
    train_cfg=dict(rpn_proposal=dict(nms_pre=1000, max_per_img=300), rcnn=dict(sampler=dict(num=128))),
    test_cfg=dict(rpn=dict(max_per_img=300), rcnn=dict(score_thr=0.01, max_per_img=300)),
)
