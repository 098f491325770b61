# What `weld-mm demo` trains: the quick recipe, cut to a few minutes.
_base_ = "lf_yolo_quick_320.py"

train_cfg = dict(max_epochs=6, val_interval=2)
