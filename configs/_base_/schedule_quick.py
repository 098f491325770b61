train_cfg = dict(type="EpochBasedTrainLoop", max_epochs=30, val_interval=5)
optim_wrapper = dict(
    type="OptimWrapper",
    constructor="DecayKernelsOnly",
    optimizer=dict(type="AdamW", lr=0.003, weight_decay=0.05, foreach=True),
    clip_grad=dict(max_norm=10, foreach=True),
)
param_scheduler = [dict(type="WarmupCosineLR", by_epoch=False, warmup_steps=50, final_ratio=0.02)]
custom_hooks = [dict(type="EMAHook", ema_type="RampedEMA", decay=0.99, ramp_steps=200)]
