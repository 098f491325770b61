import json
import shutil

import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from tests.generated import write
from weld_mm.networks.checkpoints import Checkpoint


def with_hooks(folder, base, hooks):
    back_ends = "[dict(type='LocalVisBackend'), dict(type='TensorboardVisBackend')]"
    lines = [f"_base_ = {str(base)!r}", f"custom_hooks = _base_.custom_hooks + {hooks!r}"]
    return write(folder / "hooked.py", "\n".join([*lines, f"visualizer = dict(vis_backends={back_ends})"]))


def assert_same_weights(first, second):
    own, theirs = (Checkpoint.read(folder / "last.pth").weights for folder in (first, second))
    assert all(torch.equal(own[key], theirs[key]) for key in own)


def test_the_hooks_report_and_change_no_weight(cli, tiny_classifier, tiles, tmp_path):
    options = ["--data", tiles, "--epochs", 3, "--work-dir"]
    cli("train", tiny_classifier, *options, tmp_path / "plain")
    cli("test", tiny_classifier, tmp_path / "plain" / "last.pth")
    hooks = [{"type": "GradCAMHook"}, {"type": "ROADHook", "images": 3}]
    hooked = with_hooks(
        tmp_path, tiny_classifier, [*hooks, {"type": "WilcoxonHook", "baseline": str(tmp_path / "plain")}]
    )
    printed = cli("train", hooked, *options, tmp_path / "hooked").out
    assert_same_weights(tmp_path / "plain", tmp_path / "hooked")
    assert "by film: 0 better, 2 equal, 0 worse; one-sided p 1" in printed
    events = EventAccumulator(str(next((tmp_path / "hooked").glob("*/vis_data")))).Reload()
    assert {"road/overall", "road/random", "wilcoxon/p"} <= set(events.Tags()["scalars"])
    assert [image.step for image in events.Images("grad_cam")] == [1, 2, 3]


def test_a_detectors_hooks_change_no_weight(cli, tiny_config, trained, films, tmp_path):
    options = ["--data", films, "--init", trained, "--work-dir"]
    cli("train", tiny_config, *options, tmp_path / "plain")
    cli("test", tiny_config, trained, "--split", "val", "--work-dir", tmp_path / "earlier")
    hooks = [{"type": "GradCAMHook"}, {"type": "WilcoxonHook", "baseline": str(tmp_path / "earlier")}]
    assert "by film" in cli("train", with_hooks(tmp_path, tiny_config, hooks), *options, tmp_path / "hooked").out
    assert_same_weights(tmp_path / "plain", tmp_path / "hooked")
    assert len(list((tmp_path / "hooked").rglob("grad_cam*.png"))) == 2


def test_wilcoxon_by_fold(cli, tiny_classifier, classifier, tmp_path):
    cli("test", tiny_classifier, classifier, "--work-dir", tmp_path / "own" / "fold_1" / "test")
    for fold in ("fold_1", "fold_2"):
        saved = shutil.copytree(tmp_path / "own" / "fold_1", tmp_path / "worse" / fold) / "test" / "predictions.json"
        content = json.loads(saved.read_text("utf-8"))
        write(saved, content | {"probabilities": [[1, 0, 0]] * len(content["tiles"])})
    hook = {"type": "WilcoxonHook", "baseline": str(tmp_path / "worse"), "pair_by": "fold"}
    test = ["test", with_hooks(tmp_path, tiny_classifier, [hook]), classifier, "--work-dir"]
    assert "2 better, 0 equal, 0 worse; one-sided p 0.25" in cli(*test, tmp_path / "own" / "fold_2" / "test").out
    shutil.rmtree(tmp_path / "worse")
    assert "no saved test" in cli(*test, tmp_path / "again", status=2).err
