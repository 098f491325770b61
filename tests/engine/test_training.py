import json
import shutil

import numpy as np
import pytest
import torch
from mmengine.hooks import Hook
from mmengine.registry import HOOKS

from tests.generated import save, write, write_spotted_films
from weld_mm.engine import optimisation
from weld_mm.engine.config import load_config
from weld_mm.networks.checkpoints import Checkpoint


@pytest.fixture
def train(cli, tiny_config, films, tmp_path):
    def run(folder, *options, data=films, config=tiny_config, status=0):
        data_option = ["--data", data] if data else []
        return cli("train", config, "--work-dir", tmp_path / folder, *data_option, *options, status=status)

    return run


def weights(folder):
    return Checkpoint.read(folder / "last.pth").weights


def assert_same_weights(first, second):
    torch.testing.assert_close(weights(first), weights(second), rtol=0, atol=0)


def test_a_run_leaves_its_record_threshold_and_curves(trained):
    record = Checkpoint.read(trained).record
    assert (record.classes, record.trained_on.images, record.validated_on.defects) == (
        ["crack", "pore"],
        6,
        {"crack": 4, "pore": 5},
    )
    assert record.threshold.total.defects == 9 and record.threshold.total.found >= 8
    assert {"best.pth", "curves.png", "history.json", "tiny.resolved.py"} <= {
        path.name for path in trained.parent.iterdir()
    }
    assert not list(trained.parent.glob(".prepared*"))
    rates = [row["lr"] for row in json.loads((trained.parent / "history.json").read_text("utf-8"))["epochs"]]
    assert len(rates) == 90 and rates[-1] < 0.05 * max(rates), "--epochs stretches the schedule"
    assert load_config(trained.parent / "tiny.resolved.py").note == r"焊缝 C:\Users\new"


def test_a_seed_repeats_a_run_with_or_without_workers(train, tmp_path):
    train("a")
    train("b", "--cfg-options", "train_dataloader.num_workers=1")
    train("c", "--cfg-options", "randomness.seed=1")
    assert_same_weights(tmp_path / "a", tmp_path / "b")
    assert not torch.equal(*(weights(tmp_path / name)["backbone.stem.conv.weight"] for name in "ac"))


@HOOKS.register_module()
class Interrupt(Hook):
    at_iteration = None

    def before_train_iter(self, runner, **arguments):
        if runner.iter == self.at_iteration:
            raise KeyboardInterrupt


@pytest.mark.parametrize("config", ["lf_yolo_quick_320", "lf_yolo_x0.5_320"])
def test_a_resumed_run_equals_an_unbroken_one(train, tmp_path, monkeypatch, config):
    # The paper's recipe then accumulates across the end of an epoch.
    monkeypatch.setattr(optimisation, "_LEAST_UPDATES", 4)
    options = [
        "--cfg-options",
        "tiling.input_size=64",
        "tiling.overlap=16",
        "train_dataloader.batch_size=8",
        "default_hooks.stop.type=Interrupt",
    ]
    train("whole", "--epochs", 3, *options, config=config)
    monkeypatch.setattr(Interrupt, "at_iteration", 6)
    train("broken", "--epochs", 3, *options, config=config, status=130)
    monkeypatch.setattr(Interrupt, "at_iteration", None)
    assert "after epoch 1 of 3" in train("broken", "--resume", *options, config=config, data=None).out
    assert_same_weights(tmp_path / "whole", tmp_path / "broken")


def test_a_new_run_keeps_the_earlier_checkpoint_and_the_config(train, trained, tiny_config, tmp_path):
    config = shutil.copy(tiny_config, tmp_path)
    shutil.copy(trained, tmp_path)
    train(".", "--epochs", 1, config=config)
    (earlier,) = tmp_path.glob("before_*/last.pth")
    assert (
        earlier.read_bytes() == trained.read_bytes() and (tmp_path / "tiny.py").read_bytes() == tiny_config.read_bytes()
    )


def test_fine_tuning_on_other_classes(train, trained, tmp_path):
    data = write_spotted_films(tmp_path / "data", {"a": 0, "b": 0, "c": 0, "films": 4}, classes=("Blow hole",))
    train("tuned", "--init", trained, "--epochs", 1, "--cfg-options", "preprocessing.conditioning=none", data=data)
    record = Checkpoint.read(tmp_path / "tuned" / "last.pth").record
    assert (record.classes, record.preprocessing.conditioning) == (["Blow hole"], "flatten")
    assert (record.trained_on.images, record.validated_on.images, len(record.inherited_digests)) == (3, 1, 6)
    assert record.threshold.total.found >= 2, "it still finds pores after one epoch"
    assert "--init" in train("tuned", "--resume", trained, data=data, status=2).err


def test_a_leaking_split_is_not_presented_as_clean(train, films, tmp_path):
    data = shutil.copytree(films, tmp_path / "data")
    shutil.copy(data / "train" / "train0.png", data / "val" / "val0.png")
    assert "LEAK: 1 of the 3" in train("run", "--epochs", 1, data=data).out.splitlines()[-2]
    assert Checkpoint.read(tmp_path / "run" / "last.pth").record.leaking_validation_images == 1


def test_without_data_everything_says_simulated(train, cli, tiny_config, tmp_path):
    options = ["--epochs", 1, "--cfg-options", "data.simulated_films=5", "tiling.input_size=160"]
    assert "SIMULATED" in train("run", *options, data=None).out
    printed = cli("test", tiny_config, tmp_path / "run" / "last.pth").out
    assert "1 SIMULATED images" in printed
    for name in ("history.json", "test/scores.json", "test/predictions.coco.json"):
        assert '"simulated": true' in (tmp_path / "run" / name).read_text("utf-8")


@pytest.mark.parametrize("fault", ["missing", "empty", "unlabelled", "corrupt", "blank", "no defects"])
def test_bad_data_gives_one_plain_message(train, films, tmp_path, fault):
    data = tmp_path / "data"
    named = data
    if fault == "empty":
        data.mkdir()
    elif fault in ("unlabelled", "no defects"):
        save(data / "a.png")
        if fault == "no defects":
            write(data / "a.txt", "")
    elif fault != "missing":
        named = shutil.copytree(films, data) / "val" / "val1.png"
        if fault == "blank":
            save(named, np.zeros((64, 192), np.uint8))
        else:
            named.write_bytes(named.read_bytes()[:3000])
    (message,) = train("run", data=data, status=2).err.splitlines()
    assert str(named) in message


@pytest.mark.parametrize(
    ("option", "named"),
    [
        ("tilling.overlap=16", "tilling"),
        ("tiling.overlap=60", "overlap"),
        ("model.backbone.widht=1", "widht"),
        ("threshold.recall=7", "recall"),
    ],
)
def test_a_wrong_option_is_named(train, option, named):
    assert named in train("run", "--cfg-options", option, status=2).err


def test_epochs_rescale_stock_schedulers():
    config = load_config("lf_yolo_320")
    config.param_scheduler = [
        {"type": "LinearLR", "by_epoch": False, "begin": 0, "end": 1000},
        {"type": "MultiStepLR", "begin": 0, "end": 500, "milestones": [300, 400]},
    ]
    optimisation.rescale_schedule(config, 50)
    assert (config.param_scheduler[0].end, config.param_scheduler[1].end, config.param_scheduler[1].milestones) == (
        100,
        50,
        [30, 40],
    )


def test_accumulation_leaves_a_short_run_its_updates():
    assert [optimisation.accumulation_steps(64, 16, steps) for steps in (300, 4500, 70_000)] == [1, 2, 4]
