# Our own detector: a small network that calls pixels on films flattened to their grain.
_base_ = ["_base_/films.py", "_base_/schedule_quick.py", "_base_/runtime.py"]

data = dict(simulator="realistic")
# Half of the tiles are simulated, so that a few crops do not make it forget letters, wires and rare defects.
rehearsal = dict(share=0.5, films=300)
preprocessing = dict(conditioning="local_grain", pixel_size_range=(0.035, 0.12), pad_value=128)
tiling = dict(input_size=256, window=512, overlap=64, resize_within=1)

model = dict(
    type="WeldDetector",
    # The wide planes are turned down, or the first layer would be slow to find the faint flaws in the fine one.
    data_preprocessor=dict(
        type="DetDataPreprocessor", mean=[128] * 3, std=[16, 64, 96], pad_value=128, pad_size_divisor=32
    ),
    backbone=dict(type="WeldBackbone", channels=(32, 48, 64, 96), depths=(2, 1, 1, 2)),
    neck=dict(type="TopDownNeck"),
    bbox_head=dict(type="PixelHead", num_classes=8),
    test_cfg=dict(
        score_thr=0.01,
        least_chance=0.05,
        # Below a half, since people outline alike flaws differently, and the network learns to hedge.
        outline_chance=0.4,
        size_gain=0.3,
        contrast_gain=1.0,
        neck_share=0.2,
        join_within=8,
    ),
)

train_dataloader = dict(
    dataset=dict(
        pipeline=[
            dict(type="RandomTile", scale=(0.6, 1.6), stretch=1.2, shift=0.1, near_defect=0.6, flip=(0.5, 0.5)),
            dict(type="RandomExposure", contrast=(0.7, 1.4)),
            dict(type="PackDefectPixels"),
        ],
    ),
)
optim_wrapper = dict(optimizer=dict(_delete_=True, type="KernelMuon", lr=0.005, weight_decay=0.05))
# Under --init. A few films, each labelled in its own way, would spoil the starter; with many, set frozen=[] and keep=0.
fine_tuning = dict(lr_factor=0.4, frozen=["backbone"], keep=0.5, epochs=4, least_steps=400)
train_cfg = dict(max_epochs=18, val_interval=6)
