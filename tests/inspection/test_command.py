import csv
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import msgspec
import numpy as np
import pytest

from tests.generated import film, save, spotted_tile, write
from weld_mm.inspection import Model, Rules, inspect_paths
from weld_mm.model_record import DataSummary
from weld_mm.radiograph.geometry import box_iou


def results(out):
    tables = [(out / name).read_text("utf-8-sig").splitlines() for name in ("verdicts.csv", "indications.csv")]
    return json.loads((out / "indications.coco.json").read_text("ascii")), *(list(csv.DictReader(t)) for t in tables)


def boxes_of(content, name, least=0):
    (image,) = (each["id"] for each in content["images"] if each["file_name"].endswith(name))
    own = [each["bbox"] for each in content["annotations"] if each["image_id"] == image and each["score"] >= least]
    return np.reshape(own, (-1, 2, 2)).cumsum(axis=1).reshape(-1, 4)


@pytest.fixture
def folder(films, tmp_path):
    shutil.copytree(films / "test", tmp_path / "in")
    save(tmp_path / "in" / "=sound.png", film(3, 192, 64, bits=12))
    return tmp_path / "in"


@pytest.mark.parametrize("form", ["exported", "checkpoint"])
def test_the_calls_are_those_of_test(cli, trained, exported, tiny_config, folder, tmp_path, form):
    cli("test", tiny_config, trained, "--work-dir", tmp_path / "test", "--out", tmp_path / "test.json")
    cli(
        "inspect",
        folder,
        "--out",
        tmp_path / "out",
        "--model",
        exported if form == "exported" else trained,
        "--score-thr",
        0.2,
    )
    tested, (inspected, _, _) = json.loads((tmp_path / "test.json").read_text("utf-8")), results(tmp_path / "out")
    for name in ("test0.png", "test1.png", "test2.png"):
        for first, second in ((tested, inspected), (inspected, tested)):
            overlaps = box_iou(boxes_of(first, name, 0.25), boxes_of(second, name))
            assert len(overlaps) and overlaps.max(axis=1).min() > 0.9


def test_an_exported_model_needs_no_torch_and_imports_no_telemetry(exported, folder, tmp_path):
    command = ["inspect", str(folder), "--out", str(tmp_path / "out"), "--model", str(exported)]
    program = (
        f"import sys; from weld_mm.cli import main; assert main({command!r}) == 0\n"
        "assert not {'torch', 'mmengine', 'sklearn', 'scipy', 'openvino_telemetry'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program], check=True, timeout=120)


def test_bad_files_are_listed_everywhere_and_spoil_their_weld(cli, exported, folder, tmp_path):
    write(folder / "text.png", "not an image")
    (folder / "cut.png").write_bytes((folder / "test0.png").read_bytes()[:900])
    save(folder / "blank.png", np.zeros((64, 64), np.uint8))
    save(folder / "alone.png", film(4, 192, 64, bits=12))
    save(folder / "half.png", film(5, 192, 64, bits=12))
    write(folder / "films.csv", "file;weld\ntext.png;W1\n'=sound.png;w1\nhalf.png;W2\nabsent.png;W2\n")
    out = tmp_path / "out"
    printed = cli("inspect", folder, "--out", out, "--model", exported, "--score-thr", 0.3, status=2)
    content, verdicts, indications = results(out)
    bad = {"text.png", "cut.png", "blank.png"}
    assert {each["file_name"] for each in content["errors"]} == bad and len(content["images"]) == 6
    assert all(name in printed.err and name in (out / "report.html").read_text("utf-8") for name in bad)
    by_name = {row["file"]: row for row in verdicts}
    assert {row["file"] for row in indications} == set(by_name) and {n for n in by_name if by_name[n]["error"]} == bad
    assert "text.png" in by_name["'=sound.png"]["reason"] and "absent.png" in by_name["half.png"]["reason"]
    assert all(by_name[name]["verdict"] == "review" for name in (*bad, "'=sound.png", "half.png"))
    assert len(content["annotations"]) == sum(bool(row["class"]) for row in indications) >= 9


def test_the_example_rules_and_a_model_that_saw_only_simulated_films(cli, exported, folder, tmp_path):
    cli("inspect", "--example-rules", tmp_path / "example.toml")
    assert len(Rules.read(tmp_path / "example.toml").rules) == 3
    rules = Rules.read(write(tmp_path / "rules.toml", '[[rule]]\nclasses = ["any"]\nnever = true'))
    model = Model.load(exported)
    assert inspect_paths([folder], tmp_path / "real", model, rules).verdicts == {"reject": 3, "no indications found": 1}
    record = msgspec.structs.replace(model.record, validated_on=DataSummary(3, 3, {}, []))
    assert inspect_paths([folder], tmp_path / "sim", Model(record, model.predict_tiles, "", ""), rules).verdicts == {
        "review": 4
    }
    assert results(tmp_path / "sim")[1][-1]["file"] == "'=sound.png"


def test_a_killed_run_resumes_and_a_changed_film_is_redone(exported, folder, tmp_path, monkeypatch):
    model, examine, seen = Model.load(exported), Model.examine, []

    def counting(self, radiograph, least_score):
        if radiograph.source.stem == "test2" and "killed" not in seen:
            raise KeyboardInterrupt
        seen.append(radiograph.source.stem)
        return examine(self, radiograph, least_score)

    monkeypatch.setattr(Model, "examine", counting)
    with pytest.raises(KeyboardInterrupt):
        inspect_paths([folder], folder, model)
    seen[:] = ["killed"]
    shutil.copy(folder / "test0.png", folder / "=sound.png")
    assert inspect_paths([folder], folder, model).verdicts.total() == 4 and sorted(seen) == [
        "=sound",
        "killed",
        "test2",
    ]
    assert len(list((folder / "report_files").glob("*/film.json"))) == 4


def test_a_table_that_is_open_in_excel_loses_nothing(cli, exported, folder, tmp_path, monkeypatch):
    replace = Path.replace

    def locked(self, target):
        if target.name == "indications.csv":
            raise PermissionError(13, "Access is denied")
        return replace(self, target)

    monkeypatch.setattr(Path, "replace", locked)
    assert "OUT OF DATE" in cli("inspect", folder, "--out", tmp_path / "out", "--model", exported).out
    (written,) = (tmp_path / "out").glob("*_indications.csv")
    assert "test0.png" in written.read_text("utf-8") and (tmp_path / "out" / "report.html").is_file()


@pytest.mark.skipif(sys.platform != "linux", reason="only there can a name be any bytes")
def test_a_name_in_another_encoding_and_a_mask(cli, exported, folder, tmp_path):
    (folder / "test0.png").rename(folder / os.fsdecode("焊缝.png".encode("gbk")))
    save(folder / "test1_mask.png")
    printed = cli("inspect", folder, "--out", tmp_path / "out", "--model", exported).out
    assert "on 4 films" in printed and "test1_mask.png is taken for a mask" in printed


def test_unreviewed_indications_are_no_labels(cli, exported, tiny_config, folder, tmp_path):
    cli("inspect", folder, "--out", tmp_path / "out", "--model", exported)
    train = ["train", tiny_config, "--work-dir", tmp_path / "w", "--data", tmp_path / "out" / "indications.coco.json"]
    assert "reviewed" in cli(*train, status=2).err


def test_an_exported_classifier_calls_tiles_and_never_passes_a_whole_film(cli, classifier, tmp_path):
    cli("export", classifier, "--out", tmp_path / "c.onnx")
    for kind in ("crack", "sound"):
        save(tmp_path / "in" / f"{kind}.png", spotted_tile(77, kind)[0])
    save(tmp_path / "in" / "whole.png", np.hstack([spotted_tile(seed, "sound")[0] for seed in range(5)]))
    cli("inspect", tmp_path / "in", "--out", tmp_path / "out", "--model", tmp_path / "c.onnx")
    rows = {row["file"]: row for row in results(tmp_path / "out")[2]}
    assert (rows["crack.png"]["class"], rows["crack.png"]["length"], rows["sound.png"]["class"]) == ("crack", "", "")
    assert "not validated on whole films" in rows["whole.png"]["reason"]
