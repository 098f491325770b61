train_cfg = dict(type="EpochBasedTrainLoop", max_epochs=500, val_interval=25)
optim_wrapper = dict(
    type="OptimWrapper",
    constructor="DecayKernelsOnly",
    optimizer=dict(type="SGD", lr=0.01, momentum=0.9, nesterov=True, weight_decay=0.0005, foreach=True),
    # Images to an update. A short run accumulates fewer, so that it still makes 2,000 updates.
    accumulate_to=64,
)
param_scheduler = [dict(type="WarmupCosineLR", by_epoch=False, warmup_steps=1000, final_ratio=0.2)]
custom_hooks = [
    dict(type="EMAHook", ema_type="RampedEMA", decay=0.9999, ramp_steps=2000),
    dict(type="FitAnchorsHook"),
]
