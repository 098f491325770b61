# COCO 2017 through MMDetection's own data set and metric. The pipelines below set the image size.
data = dict(dirs=[])
preprocessing = dict(levels="stock")
tiling = dict(input_size=640)

train_dataloader = dict(
    batch_size=16,
    num_workers="auto",
    sampler=dict(type="DefaultSampler", shuffle=True),
    dataset=dict(
        type="CocoDataset",
        data_root="data/coco",
        ann_file="annotations/instances_train2017.json",
        data_prefix=dict(img="train2017/"),
        pipeline=[
            dict(type="LoadImageFromFile"),
            dict(type="LoadAnnotations", with_bbox=True),
            dict(type="CachedMosaic", img_scale=(640, 640), pad_val=114.0),
            dict(
                type="RandomAffine",
                max_rotate_degree=0,
                max_shear_degree=0,
                max_translate_ratio=0.1,
                scaling_ratio_range=(0.5, 1.5),
                border=(-320, -320),
            ),
            dict(type="YOLOXHSVRandomAug"),
            dict(type="RandomFlip", prob=0.5),
            dict(type="FilterAnnotations", min_gt_bbox_wh=(2, 2), keep_empty=False),
            dict(type="PackDetInputs"),
        ],
    ),
)

val_dataloader, test_dataloader = (
    dict(
        batch_size=8,
        sampler=dict(type="DefaultSampler", shuffle=False),
        dataset=dict(
            type="CocoDataset",
            data_root="data/coco",
            ann_file=f"annotations/{labels}.json",
            data_prefix=dict(img=images),
            test_mode=True,
            pipeline=[
                dict(type="LoadImageFromFile"),
                dict(type="Resize", scale=(640, 640), keep_ratio=True),
                dict(type="PackDetInputs"),
            ],
        ),
    )
    for labels, images in (("instances_val2017", "val2017/"), ("image_info_test-dev2017", "test2017/"))
)

# Each evaluator is given its data set's annotation file. test-dev has no labels, so its detections are only saved.
val_cfg = dict(type="ValLoop")
val_evaluator = dict(type="CocoMetric", metric="bbox")
test_cfg = dict(type="TestLoop")
test_evaluator = dict(type="CocoMetric", metric="bbox", format_only=True)
