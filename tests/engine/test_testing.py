import json
import shutil

import pytest

from tests.generated import load
from weld_mm.data.records import Finding
from weld_mm.scoring.predictions import read_scores


@pytest.fixture
def scores(cli, tiny_config, trained, tmp_path):
    def run(*options):
        return json.loads(cli("test", tiny_config, trained, "--json", "--work-dir", tmp_path, *options).out)

    return run


def test_the_test_split_of_the_recorded_data(scores, tmp_path):
    result = scores("--out", tmp_path / "calls.json", "--show-dir", tmp_path / "shown")
    assert (result["split"], result["images"], result["leaking_images"]) == ("test", 3, 0)
    assert result["mAP50"] > 0.7 and set(result["classes"]) == {"crack", "pore"} and result["fps"] > 0
    assert read_scores(tmp_path).figures()["mAP50"] == pytest.approx(result["mAP50"])
    calls = json.loads((tmp_path / "calls.json").read_text("utf-8"))
    assert calls["images"][0]["file_name"] == "test/test0.png" and all("score" in a for a in calls["annotations"])
    assert len(list((tmp_path / "shown").glob("*.png"))) == 3 and (tmp_path / "curves_test.png").is_file()


def test_its_output_is_refused_as_labels(scores, films, tmp_path):
    shutil.copytree(films / "test", tmp_path / "data" / "test", ignore=shutil.ignore_patterns("*.json"))
    scores("--out", tmp_path / "data" / "calls.json")
    assert "a model's calls" in load(tmp_path / "data").findings[Finding.BAD_LABELS][0]


def test_validation_images_are_named_as_such(scores, films):
    result = scores("--data", films / "val")
    assert result["images"] == 3 and any("also chose" in note for note in result["notes"])


def test_training_images_are_left_out_or_marked(scores, films, tmp_path):
    assert scores("--data", films / "train")["leaking_images"] == 6
    for split, name in (("train", "old"), ("test", "new")):
        shutil.copytree(films / split, tmp_path / "mixed" / name)
    result = scores("--data", tmp_path / "mixed")
    assert (result["split"], result["images"], result["leaking_images"]) == ("unseen", 3, 0)


def test_the_record_wins_over_the_config_and_options_over_both(scores, cli, trained, tmp_path):
    narrow = ["--cfg-options", "model.backbone.width=0.25", "model.neck.width=0.25"]
    other = json.loads(cli("test", "lf_yolo_320", trained, "--json", "--work-dir", tmp_path, *narrow).out)
    assert other["mAP50"] == scores()["mAP50"]
    assert scores("--cfg-options", "model.test_cfg.score_thr=0.999")["mAP50"] == 0


@pytest.mark.parametrize("fault", ["another model", "does not exist", "damaged"])
def test_a_wrong_checkpoint_gives_one_plain_message(cli, trained, tmp_path, fault):
    path = trained if fault == "another model" else tmp_path / "a.pth"
    if fault == "damaged":
        path.write_bytes(trained.read_bytes()[:9999])
    (message,) = cli("test", "lf_yolo_320", path, status=2).err.splitlines()
    assert str(path) in message and fault in message
