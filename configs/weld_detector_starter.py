# How the starter weights are made: weld_detector, on simulated films alone.
_base_ = "weld_detector.py"

data = dict(simulated_films=2900)
# A simulated film is a sixteenth of a scan, and its shadows are made to be mistaken for flaws.
threshold = dict(recall=None, false_calls_per_film=1)
train_dataloader = dict(batch_size=12)
train_cfg = dict(max_epochs=4, val_interval=4)
