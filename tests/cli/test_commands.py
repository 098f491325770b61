import json
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from tests.generated import save
from weld_mm.zoo import zoo_configs

ROOT = Path(__file__).parents[2]


def test_data_commands_import_no_torch(films, tmp_path):
    commands = [
        ["models"],
        ["data", "check", str(films), "--out", "report"],
        ["data", "convert", str(films), "yolo", "--to", "yolo"],
    ]
    commands += [
        ["data", "split", "yolo"],
        ["data", "tiles", "yolo", "tiles", "--size", "64"],
        ["data", "simulate", "s", "--count", "5"],
    ]
    program = (
        "import sys; from weld_mm.cli import main\n"
        "assert 'numpy' not in sys.modules, 'help would be slow'\n"
        f"assert not any(main(command) for command in {commands!r})\n"
        "assert not {'torch', 'mmengine'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, check=True)


def test_a_chinese_config_trains_and_resumes_in_an_ascii_locale(tiny_config, films, tmp_path):
    environment = os.environ | {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    command = [sys.executable, ROOT / "tools" / "train.py", tiny_config, "--data", films, "--work-dir", tmp_path]
    subprocess.run([*command, "--epochs", "1"], env=environment, check=True)
    resumed = subprocess.run([*command, "--epochs", "2", "--resume"], env=environment, check=True, capture_output=True)
    assert b"after epoch 1 of 2" in resumed.stdout and b"Traceback" not in resumed.stderr


def test_the_wheel_carries_the_configs(tmp_path):
    source = shutil.copytree(
        ROOT, tmp_path / "source", ignore=shutil.ignore_patterns(".*", "work_dirs", "build", "*.egg-info")
    )
    build = [sys.executable, "-m", "pip", "wheel", "--no-deps", "--no-build-isolation", "--no-index", "-q", source]
    subprocess.run(build, cwd=tmp_path, check=True)
    zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall(tmp_path / "site")
    listed = json.loads(
        subprocess.check_output([sys.executable, "-m", "weld_mm", "models", "--json"], cwd=tmp_path / "site")
    )
    assert {row["name"] for row in listed} == set(zoo_configs()) and all(".mim" in row["path"] for row in listed)


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        (["cost", "lf_yolo_999"], "lf_yolo_999"),
        (["data", "check", ".", "--pixel-size", "-1"], "pixel_size"),
        (["data", "check", ".", "--films", "no.csv"], "no.csv"),
    ],
)
def test_a_mistake_is_one_line(cli, tmp_path, monkeypatch, arguments, named):
    monkeypatch.chdir(save(tmp_path / "a.png").parent)
    (message,) = cli(*arguments, status=2).err.splitlines()
    assert named in message


@pytest.mark.slow
def test_the_demo_learns(cli, tmp_path):
    cli("demo", "--work-dir", tmp_path)
    result = json.loads((tmp_path / "test" / "scores.json").read_text("utf-8"))
    assert result["mAP50"] >= 0.5 and result["simulated"] and list((tmp_path / "test" / "pictures").glob("*.png"))
