import json

import pytest

from tests.generated import write, write_tiles
from weld_mm.engine.config import load_config, section
from weld_mm.scoring.tile_scores import TileScores
from weld_mm.study.plan import Study
from weld_mm.study.processes import Worker
from weld_mm.zoo import CONFIG_DIR, zoo_configs


def test_folds_transfer_road_and_cost_in_one_report(cli, tiny_classifier, tiles, tmp_path, monkeypatch):
    models = [{"config": "knn", "name": "<KNN>", "options": {"classical.input_size": 16, "classical.components": 5}}]
    settings = f"task='classification', folds=3, transfer=dict(shots=[0, 2], epochs=2), models={models!r}"
    study = write(tmp_path / "study.py", f"study = dict(title='Trial', {settings})")
    other = write_tiles(tmp_path / "other", ["film0", "new0", "new1"], per_class=2, seed=3)
    command = ["study", study, "--data", tiles, "--work-dir", tmp_path / "out", "--add", tiny_classifier]
    command += ["--transfer", other, "--road", "--search", "--run-folds", 2]
    cli(*command)
    results = json.loads((tmp_path / "out" / "results.json").read_text("utf-8"))
    tables = {name: table["rows"] for name, table in results["tables"].items()}
    knn, own, majority = tables["results"]
    saved = [TileScores.read(tmp_path / "out" / "tiny_vgg" / f"fold_{fold}" / "test") for fold in (1, 2)]
    assert own["F1"] == pytest.approx(50 * sum(each.figures()["macro_f1"] for each in saved))
    assert own["Pooled F1"] > majority["Pooled F1"] == pytest.approx(100 / 6) and knn["Folds"] == 2
    assert [row["Measure"] for row in tables["wilcoxon"]] == ["Accuracy", "F1", "Precision", "Recall"]
    assert [(row["Tiles tuned on"], row["Tiles scored"]) for row in tables["transfer_other"]] == [(0, 6), (6, 6)]
    assert "Dropped from the target: film0" in results["tables"]["transfer_other"]["notes"][1]
    assert {row["Tiles"] for row in tables["road"]} == {"test set", "other, 0-shot", "other, 2-shot"}
    (cost,) = tables["cost"]
    assert cost["Size (MB)"] < cost["Inference memory (MB)"] < cost["Training memory (MB)"]
    assert len(tables["searched_settings"]) == 2
    page = (tmp_path / "out" / "report.html").read_text("utf-8")
    assert "&lt;KNN&gt;" in page and "<KNN>" not in page and page.count("data:image/png") == 2 and "http" not in page

    monkeypatch.setattr(Worker, "run", None)
    assert "0 runs to do and 7 finished" in cli(*command).out


@pytest.mark.parametrize("path", sorted((CONFIG_DIR / "studies").glob("weldvgg*.py")), ids=lambda path: path.stem)
def test_the_papers_studies_name_models_of_the_zoo(path):
    study = section(load_config(path, needs="study"), "study", Study)
    assert study.task == "classification" and {entry.key for entry in study.models} <= set(zoo_configs())


def test_the_transfer_study_asks_for_its_target(cli, tiles, tmp_path):
    assert "--transfer" in cli("study", "weldvgg_transfer", "--data", tiles, "--work-dir", tmp_path, status=2).err
