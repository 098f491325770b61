"""Installs into new environments outside the checkout. Each needs the package index and a few minutes.

WELD_MM_PYTHONS lists the interpreters, separated as in PATH; by default it is the one that runs the tests.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow
ROOT = Path(__file__).parents[1]
PYTHONS = os.environ.get("WELD_MM_PYTHONS", sys.executable).split(os.pathsep)


@pytest.fixture(autouse=True)
def source(tmp_path, monkeypatch):
    """A repository of the working tree."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("PYTHONPATH", raising=False)
    ignored = shutil.ignore_patterns(".*", "work_dirs", "build", "*.egg-info", "__pycache__")
    shutil.copytree(ROOT, "source", ignore=ignored)
    for command in ("init -q", "add .", "-c user.name=test -c user.email= commit -qm tree"):
        run("git", "-C", "source", *command.split())
    yield tmp_path / "source"
    shutil.rmtree(tmp_path / "env", ignore_errors=True)


def run(*command):
    subprocess.run(list(map(str, command)), check=True)


def new_environment(python):
    run(python, "-m", "venv", "env")
    return Path("env", "Scripts" if os.name == "nt" else "bin").resolve()


def megabytes(folder):
    return round(sum(path.stat().st_size for path in Path(folder).rglob("*") if path.is_file()) / 1e6)


def inspects(programs):
    run(programs / "weld-mm", "data", "simulate", "films", "--count", 5)
    run(programs / "weld-mm", "inspect", "films", "--out", "report")
    return len(Path("report/indications.csv").read_bytes().splitlines()) > 10


@pytest.mark.parametrize("origin", ["wheel", "git"])
@pytest.mark.parametrize("python", PYTHONS)
def test_the_whole_package(source, python, origin):
    programs, package = new_environment(python), f"git+{source.as_uri()}"
    if origin == "wheel":
        run(programs / "pip", "wheel", "-q", "--no-deps", source)
        (package,) = Path().glob("*.whl")
    run(programs / "pip", "install", "-q", "-c", source / "requirements" / "constraints.txt", package)
    print(f"Installed: {megabytes('env')} MB")
    source.rename("gone")
    run(programs / "weld-mm", "demo", "--epochs", 1)
    assert inspects(programs)
    run(programs / "weld-mm", "train", "weld_detector", "--data", "films", "--init", "starter", "--epochs", 1)
    assert Path("work_dirs/weld_detector/best.pth").exists() and Path("work_dirs/demo/test/scores.json").exists()


def test_an_inspection_pc_without_a_network_or_torch(source):
    programs, listed = new_environment(sys.executable), source / "requirements" / "inspect.txt"
    windows = ["--platform", "win_amd64", "--only-binary", ":all:"]
    run(programs / "pip", "wheel", "-q", "--no-deps", "-w", "wheels", source)
    for platform in ([], windows):
        run(programs / "pip", "download", "-q", "-r", listed, "-d", "wheels", *platform)
        print(f"Wheels so far: {megabytes('wheels')} MB")
    offline = [programs / "pip", "install", "-q", "--isolated", "--no-index", "--find-links", "wheels"]
    run(*offline, "-r", listed, "--dry-run", "--target", "unused", *windows)
    run(*offline, "-r", listed)
    run(*offline, "--no-deps", "weld_mm")
    print(f"Installed: {megabytes('env')} MB")
    assert inspects(programs) and not list(Path("env").rglob("torch-*.dist-info"))
    refusal = subprocess.run([programs / "weld-mm", "train", "weld_detector"], capture_output=True, text=True)
    assert refusal.returncode == 2 and "pip install" in refusal.stderr
