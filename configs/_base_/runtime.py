default_scope = "mmdet"
custom_imports = dict(imports=["weld_mm.detection"])

work_dir = None
load_from = None
resume = False
randomness = dict(seed=0)
# Used only where the CPU has bfloat16 in hardware.
cpu_bfloat16 = True

launcher = "none"
env_cfg = dict(cudnn_benchmark=False, dist_cfg=dict(backend="nccl"))

default_hooks = dict(
    logger=dict(type="LoggerHook", interval=50),
    checkpoint=dict(type="EpochRecordHook"),
)
log_level = "INFO"
log_processor = dict(type="LogProcessor", window_size=50, by_epoch=True)
visualizer = dict(type="DetLocalVisualizer", vis_backends=[dict(type="LocalVisBackend")])
