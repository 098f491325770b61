"""Each folder here holds a tiny file of every format, as that release wrote it. Never remake them: add a folder."""

import json
import shutil
from pathlib import Path

import pytest

from tests.generated import labels_of, load, read, write_spotted_films, write_tiles
from weld_mm.data.split_files import SplitFile
from weld_mm.engine.inspecting import model_of_checkpoint
from weld_mm.export.parity import check_parity
from weld_mm.inspection import Model, Rules
from weld_mm.scoring.predictions import read_scores
from weld_mm.scoring.tile_scores import TileScores

FIRST = Path(__file__).with_name("0.1.0")


def test_a_detector_gives_the_calls_that_it_gave():
    then = json.loads((FIRST / "reviewed.coco.json").read_bytes())["annotations"]
    for model in (
        Model.load(FIRST / "detector.onnx", exact=True),
        model_of_checkpoint(FIRST / "detector.pth", exact=True),
    ):
        now = model.examine(read(FIRST / "film.png")).indications
        assert [each.score for each in now] == pytest.approx([each["model_score"] for each in then], abs=0.02)
        assert [each.box[0] for each in now] == pytest.approx([each["bbox"][0] for each in then], abs=1)


def test_a_classifier_opens_in_both_forms():
    forms = model_of_checkpoint(FIRST / "classifier.pth", exact=True), Model.load(FIRST / "classifier.onnx", exact=True)
    parity = check_parity(*forms, [read(FIRST / "film.png")])
    assert parity.calls and not parity.faults


def test_a_run_resumes(cli, tmp_path, tiny_classifier):
    tiles = write_tiles(tmp_path / "tiles", [f"film{number}" for number in range(8)])
    options = ["--epochs", 3, "--cfg-options", "model.backbone.channels=(4,8)", "model.head.mid_channels=[8]"]
    resume = ["--resume", FIRST / "classifier.pth", "--data", tiles, "--work-dir", tmp_path / "run"]
    assert "after epoch 2 of 3" in cli("train", tiny_classifier, *resume, *options).out


def test_predictions_give_the_scores_that_they_gave():
    assert read_scores(FIRST).figures()["mAP50"] == 1
    assert TileScores.read(FIRST).figures()["accuracy"] == pytest.approx(1 / 3)


def test_a_split_keeps_each_image_on_its_side(cli, tmp_path):
    write_spotted_films(tmp_path, {"all": 9})
    before = SplitFile.read(Path(shutil.copy(FIRST / "weld_mm_split.json", tmp_path))).images
    cli("data", "split", tmp_path)
    after = {each.file: each.split for each in SplitFile.read(tmp_path / "weld_mm_split.json").images}
    assert (len(before), len(after)) == (6, 9) and all(after[each.file] == each.split for each in before)


def test_rules_and_a_review_grade_a_film_and_the_review_trains(cli, tmp_path):
    assert len(Rules.read(FIRST / "rules.toml").rules) == 3
    options = [
        "--model",
        FIRST / "detector.onnx",
        "--rules",
        FIRST / "rules.toml",
        "--review",
        FIRST / "reviewed.coco.json",
    ]
    assert (
        "3 indications on 1 films: 1 reject"
        in cli("inspect", FIRST / "film.png", "--out", tmp_path / "out", *options).out
    )
    for name in ("film.png", "reviewed.coco.json"):
        shutil.copy(FIRST / name, tmp_path)
    assert len(labels_of(load(tmp_path / "reviewed.coco.json"))["film"]) == 3
