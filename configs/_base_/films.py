# The command line's data options under the same names, such as dirs=["my_films"] and drop=["seam"].
# Without dirs, training uses the built-in simulated set.
data = dict(dirs=[], val_fraction=0.2)

preprocessing = dict(conditioning="none", pad_value=114)
tiling = dict(input_size=320, overlap=64, resize_within=1.5)
# The threshold is lowered until that recall is reached, but never past that rate of false calls.
threshold = dict(recall=0.98, false_calls_per_film=10)

train_dataloader = dict(
    batch_size=8,
    num_workers="auto",
    sampler=dict(type="TileSampler"),
    dataset=dict(
        type="TileDataset",
        pipeline=[
            dict(type="RandomTile", scale=(0.65, 1.6), stretch=1.5, near_defect=0.6, mosaic=0.5, flip=(0.5, 0.5)),
            dict(type="RandomExposure", contrast=(0.7, 1.35)),
            dict(type="PackDetInputs"),
        ],
    ),
)

val_cfg = dict(type="FilmValLoop")
val_dataloader = dict(
    batch_size=1, sampler=dict(type="DefaultSampler", shuffle=False), dataset=dict(type="FilmDataset")
)
val_evaluator = dict(type="FilmMetric")

test_cfg = dict(type="FilmTestLoop")
test_dataloader = dict(
    batch_size=1, sampler=dict(type="DefaultSampler", shuffle=False), dataset=dict(type="FilmDataset")
)
test_evaluator = dict(type="FilmMetric")
