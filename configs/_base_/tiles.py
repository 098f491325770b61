# What every classifier shares. `data` takes the command line's data options under the same names.
# Without dirs, training uses the built-in simulated tiles.
_base_ = "runtime.py"

default_scope = "mmpretrain"
custom_imports = dict(imports=["weld_mm.classification"])
visualizer = dict(type="UniversalVisualizer")
# Each process keeps BN statistics of its own until this joins them.
custom_hooks = [dict(type="SyncBuffersHook")]

data = dict(dirs=[], val_fraction=0.2)
preprocessing = dict(levels="tile", channels=3)
tiling = dict(input_size=224, overlap=16)

# The WeldVGG paper's recipe, which has no augmentation and no schedule.
train_dataloader = dict(
    batch_size=32,
    num_workers="auto",
    sampler=dict(type="TileSampler"),
    dataset=dict(type="LabelledTiles", pipeline=[dict(type="PackInputs")]),
)
train_cfg = dict(type="EpochBasedTrainLoop", max_epochs=30, val_interval=1)
optim_wrapper = dict(type="OptimWrapper", optimizer=dict(type="Adam", lr=0.0001, fused=True))
param_scheduler = []

val_dataloader, test_dataloader = (
    dict(
        batch_size=32,
        sampler=dict(type="DefaultSampler", shuffle=False),
        dataset=dict(type="LabelledTiles", pipeline=[dict(type="PackInputs")]),
    )
    for _ in range(2)
)
val_cfg, val_evaluator = dict(type="ValLoop"), dict(type="TileMetric")
test_cfg, test_evaluator = dict(type="TestLoop"), dict(type="TileMetric")
