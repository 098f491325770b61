import numpy as np
import onnx
import pytest

from weld_mm.detection import blocks
from weld_mm.errors import UserError
from weld_mm.export.parity import Parity
from weld_mm.inspection import Model
from weld_mm.networks.checkpoints import Checkpoint
from weld_mm.radiograph.calls import Calls


def test_the_file_carries_the_record_and_no_path(exported, trained, films):
    onnx.checker.check_model(exported)
    own, expected = Model.load(exported).record.to_plain(), Checkpoint.read(trained).record.to_plain()
    assert all(own[key] == expected[key] for key in ("classes", "preprocessing", "tiling", "threshold"))
    assert films.name.encode() not in exported.read_bytes() and b".py" not in exported.read_bytes()


def test_an_export_that_differs_fails_and_leaves_no_file(cli, trained, tmp_path, monkeypatch):
    right = blocks.pointwise_conv
    monkeypatch.setattr(blocks, "pointwise_conv", lambda weight, bias: right(weight * 0.8, bias))
    assert "differs" in cli("export", trained, "--out", tmp_path / "a.onnx", status=2).err
    assert not list(tmp_path.iterdir())


def test_a_baseline_says_that_it_cannot_be_exported_and_still_inspects(cli, films, tmp_path):
    options = [
        "tiling.input_size=64",
        "tiling.overlap=16",
        "model.backbone.init_cfg=None",
        "model.backbone.widen_factor=0.25",
    ]
    cli(
        "train", "yolov3_mobilenetv2", "--data", films, "--work-dir", tmp_path, "--epochs", 1, "--cfg-options", *options
    )
    assert "cannot be exported" in cli("export", tmp_path / "last.pth", "--out", tmp_path / "a.onnx", status=2).err
    assert "3 films" in cli("inspect", films / "test", "--out", tmp_path / "out", "--model", tmp_path / "last.pth").out


@pytest.mark.parametrize("fault", ["cut", "foreign", "newer"])
def test_a_file_that_is_not_ours_is_refused(exported, tmp_path, fault):
    model = onnx.load(exported)
    model.metadata_props[0].value = "99"
    if fault == "foreign":
        del model.metadata_props[:]
    (tmp_path / "a.onnx").write_bytes(model.SerializeToString()[: 5000 if fault == "cut" else None])
    with pytest.raises(UserError, match="newer" if fault == "newer" else "damaged"):
        Model.load(tmp_path / "a.onnx")


@pytest.mark.parametrize(("shift", "score", "agrees"), [(0.2, 0.81, True), (2, 0.8, False), (0, 0.77, False)])
def test_parity(shift, score, agrees):
    box, parity = np.array([[0.0, 0, 20, 20]]), Parity()
    parity.add(
        Calls(box, np.array([0.8]), np.array([0])), Calls(box + shift, np.array([score]), np.array([0])), 0.3, "a"
    )
    assert (not parity.faults) == agrees
