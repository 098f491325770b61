# LF-YOLO at width 1, with the paper's recipe: 500 epochs of SGD.
_base_ = ["_base_/lf_yolo.py", "_base_/films.py", "_base_/schedule_paper.py", "_base_/runtime.py"]

train_dataloader = dict(
    batch_size=16,
    dataset=dict(
        pipeline=[
            dict(type="RandomTile", scale=(0.5, 1.5), shift=0.1, mosaic=1.0, flip=(0.5, 0.5)),
            dict(type="RandomExposure", brightness=(0.6, 1.4)),
            dict(type="PackDetInputs"),
        ],
    ),
)
