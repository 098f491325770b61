import csv
import json

import pytest

from tests.generated import write
from weld_mm.data.tables import read_table
from weld_mm.engine.config import load_config, section
from weld_mm.study.detectors.design import entry_config
from weld_mm.study.plan import Study
from weld_mm.study.processes import Worker
from weld_mm.study.tables import Table
from weld_mm.zoo import CONFIG_DIR


def test_a_study_survives_a_failed_run_and_resumes(cli, tiny_config, films, tmp_path, monkeypatch):
    write(tmp_path / "broken.py", f"_base_ = {str(tiny_config)!r}\nmodel = dict(backbone=dict(depth=3))")
    entries = [{"config": "broken.py"}, {"config": str(tiny_config), "name": "Tiny", "paper": {"mAP50": 12.5}}]
    study = write(tmp_path / "study.py", f"study = dict(title='Trial', epochs=30, models={entries!r})")
    command = ["study", study, "--data", films, "--work-dir", tmp_path / "out"]
    assert "Expect about" in cli(*command, status=1).out
    results = json.loads((tmp_path / "out" / "results.json").read_text("utf-8"))
    broken, tiny = results["tables"]["results"]["rows"]
    assert "depth" in results["failures"]["broken, seed 0"] and "failed" in broken["Remark"]
    scores = json.loads((tmp_path / "out" / "tiny" / "seed_0" / "test" / "scores.json").read_text("utf-8"))
    assert tiny["mAP50"] == pytest.approx(100 * scores["mAP50"]) and tiny["mAP50"] > 30
    assert tiny["95% from"] <= tiny["mAP50"] <= tiny["95% to"]
    assert (tiny["ImageNet"], tiny["Input (px)"], tiny["Paper's mAP50"]) == ("no", 64, 12.5)
    assert tiny["FLOPs (G)"] == pytest.approx(2 * tiny["Multiply-adds (G)"]) and {"AP50 crack", "AP50 pore"} < set(tiny)
    assert all(
        (tmp_path / "out" / name).is_file()
        for name in ("results.md", "results.tex", "accuracy_speed.png", "report.html")
    )

    started = []
    monkeypatch.setattr(Worker, "run", lambda self, work, folder: started.append(folder.name) or "stopped")
    cli(*command, "--only", "tiny")
    table = read_table(tmp_path / "out" / "results.csv", {"file": ["model"], "score": ["map50"]})
    assert not started and table.rows[0].number("score") == pytest.approx(tiny["mAP50"])
    cli(*command, "--only", "ti*", "--seeds", 0, 1, status=1)
    assert started == ["seed_1"]
    cli(*command, "--only", "tiny", "--epochs", 3, status=1)
    assert started[1:] == ["seed_0"] and list((tmp_path / "out" / "tiny").glob("seed_0_before_*/last.pth"))


@pytest.mark.parametrize(("name", "folder"), [("lf_yolo_comparison", "baselines"), ("lf_yolo_ablations", "ablations")])
def test_equal_budgets_share_data_and_schedule(name, folder):
    study = section(load_config(name, needs="study"), "study", Study)
    assert {path.stem for path in (CONFIG_DIR / folder).glob("*.py")} <= {entry.key for entry in study.models}
    configs = [entry_config(study, entry, CONFIG_DIR, {}) for entry in study.models]
    for key in ("train_dataloader", "train_cfg", "param_scheduler", "preprocessing", "tiling"):
        assert all(config[key] == configs[0][key] for config in configs)
    assert len({str(config.model) for config in configs}) == len(configs)


def test_the_papers_protocol():
    study = section(load_config("lf_yolo_comparison", {"study.protocol": "paper"}, needs="study"), "study", Study)
    retina, ours = (
        entry_config(study, e, CONFIG_DIR, {}) for e in study.models if e.key in ("retinanet_r50", "lf_yolo_320")
    )
    assert (retina.tiling.input_size, retina.train_cfg.max_epochs, retina.preprocessing.conditioning) == (
        800,
        500,
        "none",
    )
    assert (ours.tiling.input_size, ours.train_cfg.max_epochs, ours.optim_wrapper.optimizer.type) == (320, 500, "SGD")


def test_a_name_stays_text_in_every_table(tmp_path):
    Table("T", {"Model": "", "Score": ".1f"}, [{"Model": r"=a|<b>\input{x}_1", "Score": -1.25}], []).write(
        tmp_path, "t"
    )
    assert r"| =a\|\<b\>\\input{x}\_1 | -1.2 |" in (tmp_path / "t.md").read_text("utf-8")
    assert r"\textbackslash{}input\{x\}\_1 & -1.2" in (tmp_path / "t.tex").read_text("utf-8")
    assert "=a|&lt;b&gt;" in Table("T", {"Model": ""}, [{"Model": "=a|<b>"}], []).html()
    assert list(csv.reader((tmp_path / "t.csv").read_text("utf-8-sig").splitlines()))[1] == [
        r"'=a|<b>\input{x}_1",
        "-1.25",
    ]
