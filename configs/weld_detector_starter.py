# How the starter weights are made: weld_detector, on simulated films alone.
_base_ = "weld_detector.py"

data = dict(simulated_films=2900)
model = dict(test_cfg=dict(outline_chance=0.55))
# A simulated film is a sixteenth of a scan, and its shadows are made to be mistaken for flaws.
threshold = dict(recall=None, false_calls_per_film=1.5)
train_dataloader = dict(
    batch_size=12,
    dataset=dict(
        # The simulator varies scale and contrast itself.
        pipeline=[
            dict(type="RandomTile", scale=(0.8, 1.3), stretch=1.2, shift=0.1, near_defect=0.6, flip=(0.5, 0.5)),
            dict(type="RandomExposure", contrast=(0.85, 1.15)),
            dict(type="PackDefectPixels"),
        ]
    ),
)
train_cfg = dict(max_epochs=4, val_interval=4)
