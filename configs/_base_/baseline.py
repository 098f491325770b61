# What every baseline shares with lf_yolo_quick_320: its data, augmentation, conditioning and schedule.
_base_ = ["films.py", "schedule_quick.py", "runtime.py"]

preprocessing = dict(conditioning="flatten", pad_value=128)
# The large backbones train at a tenth of the small ones' rate.
optim_wrapper = dict(optimizer=dict(lr=0.0003))
