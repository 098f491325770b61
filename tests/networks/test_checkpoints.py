import os
import sys

import pytest
import torch

from weld_mm.detection import FilmDetector
from weld_mm.engine.config import load_config
from weld_mm.engine.models import described_model
from weld_mm.errors import UserError
from weld_mm.networks.checkpoints import RECORD_KEY, Checkpoint, write_checkpoint
from weld_mm.networks.descriptions import build_model
from weld_mm.networks.fine_tuning import load_for_classes


def edited(trained, path, edit):
    content = torch.load(trained, weights_only=True)
    edit(content, content["meta"][RECORD_KEY])
    torch.save(content, path)
    return path


def test_a_pickle_is_not_run(tmp_path):
    class MakesAFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    torch.save({"state_dict": {}, "meta": MakesAFolder()}, tmp_path / "a.pth")
    with pytest.raises(UserError, match="plain data"):
        Checkpoint.read(tmp_path / "a.pth")
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    "part",
    [
        {"type": "tell_tale.Backbone"},
        {"type": "tell_tale"},
        {"type": "LFYOLOBackbone", "_scope_": "tell_tale"},
        {"type": "LFYOLOBackbone", "efe": {"mode": ["__import__('tell_tale')"]}},
        {"type": "mmpretrain.TIMMBackbone", "model_name": "local-dir:tell_tale"},
    ],
)
def test_a_record_cannot_name_code(trained, tmp_path, monkeypatch, part):
    (tmp_path / "tell_tale.py").touch()
    monkeypatch.syspath_prepend(tmp_path)
    path = edited(trained, tmp_path / "a.pth", lambda content, record: record["model"].update(backbone=part))
    with pytest.raises(UserError, match="tell_tale"):
        FilmDetector.load(path)
    assert "tell_tale" not in sys.modules


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda content, record: record.update(version=99), "newer weld_mm"),
        (lambda content, record: record.pop("classes"), "classes"),
        (lambda content, record: content["meta"].clear(), "no model record"),
        (lambda content, record: content["state_dict"].pop("bbox_head.anchors"), "bbox_head.anchors"),
        (lambda content, record: content["state_dict"]["backbone.stem.bn.bias"].fill_(torch.nan), "not finite"),
    ],
)
def test_loading_is_strict(trained, tmp_path, edit, cause):
    with pytest.raises(UserError, match=cause):
        FilmDetector.load(edited(trained, tmp_path / "a.pth", edit))


def test_a_failed_write_leaves_the_earlier_checkpoint(trained, tmp_path, monkeypatch):
    checkpoint, path = Checkpoint.read(trained), tmp_path / "last.pth"
    write_checkpoint(path, checkpoint.record, checkpoint.content)

    def disk_full(descriptor):
        raise OSError("No space left on device")

    monkeypatch.setattr(os, "fsync", disk_full)
    with pytest.raises(OSError):
        write_checkpoint(path, checkpoint.record, {"meta": {}})
    assert Checkpoint.read(path).record == checkpoint.record and list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize(
    ("name", "key", "old_rows", "new_rows", "fresh_row"),
    [
        # The checkpoint has (crack, pore) and the model (blow hole, slag, Crack).
        ("lf_yolo_quick_320", "bbox_head.predictors.0.weight", [0, 4, 6, 5, 7, 13], [0, 4, 5, 7, 8, 13], 6),
        ("ssd300_mobilenetv2", "bbox_head.cls_convs.0.1.weight", [1, 0, 2, 4], [0, 2, 3, 4], 1),
        ("faster_rcnn_r50", "roi_head.bbox_head.fc_reg.weight", [4, 7, 0], [0, 3, 8], 5),
    ],
)
def test_fine_tuning_keeps_class_outputs_by_name(trained, name, key, old_rows, new_rows, fresh_row):
    config = load_config(name)
    old, new = (build_model(described_model(config, count), name) for count in (2, 3))
    record = Checkpoint.read(trained).record
    assert record.classes == ["crack", "pore"]
    fresh = new.state_dict()[key].clone()
    checkpoint = Checkpoint(trained, record, {"state_dict": old.state_dict()})
    load_for_classes(new, checkpoint, described_model(config, 3), ["blow hole", "slag", "Crack"], name)
    assert torch.equal(new.state_dict()[key][new_rows], old.state_dict()[key][old_rows])
    assert torch.equal(new.state_dict()[key][fresh_row], fresh[fresh_row])
