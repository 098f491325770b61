# SSD300 with VGG-16.
_base_ = ["mmdet::ssd/ssd300_coco.py#model", "../_base_/baseline.py"]

model = dict(
    # timm's weights expect ImageNet's deviations, where Caffe's expected none.
    data_preprocessor=dict(std=[58.395, 57.12, 57.375]),
    backbone=dict(init_cfg=dict(_delete_=True, type="ImageNet", name="vgg16.tv_in1k")),
    # Anchors from 10 px, in place of COCO's from 21 px.
    bbox_head=dict(
        num_classes=3,
        anchor_generator=dict(min_sizes=[10, 28, 64, 112, 176, 256], max_sizes=[28, 64, 112, 176, 256, 320]),
    ),
    test_cfg=dict(score_thr=0.01, max_per_img=300),
)
