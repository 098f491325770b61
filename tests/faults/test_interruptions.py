"""Kills each long verb at random moments, and lets its writes fail. A rerun must end as an unbroken run does."""

import hashlib
import json
import multiprocessing
import os
import random
import shutil
import signal
import sys
import time

import pytest
import torch

from tests.generated import write
from weld_mm.cli import main
from weld_mm.inspection import Model
from weld_mm.networks.checkpoints import Checkpoint

resource = pytest.importorskip("resource", reason="the faults are made with POSIX signals and limits")
VERBS = ["train", "study", "inspect", "export"]
KILLS = 20


def in_child(arguments, largest_file, log):
    os.setsid()
    sys.stdout, sys.stderr = open(os.devnull, "w", encoding="utf-8"), log  # noqa: SIM115
    if largest_file:
        resource.setrlimit(resource.RLIMIT_FSIZE, (largest_file, largest_file))
    sys.exit(main(arguments))


class Log:
    """Standard error through a pipe, since no file can be written."""

    def __init__(self, pipe):
        self.write, self.flush = pipe.send, tuple


def run(arguments, kill_after=None, largest_file=None):
    """The exit status, or None if it was killed, and what it said. The imports are paid once, by the fork server."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["weld_mm.study.grid", "weld_mm.export.onnx_file", "onnxscript", "pytest"])
    reader, writer = context.Pipe(duplex=False)
    child = context.Process(target=in_child, args=(list(map(str, arguments)), largest_file, Log(writer)))
    child.start()
    child.join(kill_after or 300)
    if is_killed := child.is_alive():
        os.killpg(child.pid, signal.SIGKILL)
        child.join()
    said = ""
    while reader.poll():
        said += reader.recv()
    return None if is_killed else child.exitcode, said


@pytest.fixture
def command(tmp_path, films, tiny_config):
    def of(verb, out):
        if verb == "train":
            return ["train", tiny_config, "--data", films, "--work-dir", out, "--epochs", 8, "--resume"]
        if verb == "study":
            study = write(tmp_path / "study.py", f"study = dict(title='a', models=[dict(config={str(tiny_config)!r})])")
            return ["study", study, "--data", films, "--work-dir", out, "--epochs", 6, "--seeds", 0, 1, 2]
        if verb == "inspect":
            if not (tmp_path / "films").exists():
                main(["data", "simulate", str(tmp_path / "films"), "--count", "16"])
            return ["inspect", tmp_path / "films", "--out", out]
        return ["export", "starter", "--out", out / "a.onnx"]

    return of


def result_of(verb, out):
    if verb == "inspect":
        pictures = {path.relative_to(out): path.read_bytes() for path in out.rglob("*.jpg")}
        return (out / "indications.csv").read_bytes(), pictures
    if verb == "export":
        return Model.load(out / "a.onnx").sha256
    checkpoints = sorted(out.rglob("last.pth"))
    assert len(checkpoints) == (3 if verb == "study" else 1) and (verb == "train" or (out / "report.html").exists())
    weights = (torch.cat([each.flatten() for each in Checkpoint.read(path).weights.values()]) for path in checkpoints)
    calls = [json.loads(path.read_bytes())["annotations"] for path in sorted(out.rglob("predictions.coco.json"))]
    return [hashlib.sha256(each.numpy()).hexdigest() for each in weights], calls


def finished_work(out):
    """Checks that each file under its own name is whole, and gives what a later run must not lose."""
    done = set()
    for path in (path for path in out.rglob("*") if not path.name.startswith(".") and path.parent.name != "vis_data"):
        if path.suffix == ".pth":
            epochs = Checkpoint.read(path).content["meta"]["epoch"]
            done |= {(path, epoch) for epoch in range(epochs) if path.name == "last.pth"}
        elif path.suffix == ".onnx":
            Model.load(path)
        elif path.suffix == ".json":
            json.loads(path.read_bytes())
            done |= {(path, path.stat().st_mtime_ns)} if path.name in ("film.json", "result.json") else set()
    return done


@pytest.mark.slow
@pytest.mark.parametrize("verb", VERBS)
def test_killed_at_random_moments(tmp_path, command, verb):
    run(["--version"])
    arguments, start = command(verb, tmp_path / "whole"), time.monotonic()
    assert run(arguments)[0] == 0
    seconds, expected = time.monotonic() - start, result_of(verb, tmp_path / "whole")
    rng, kills, out, done = random.Random(0), 0, tmp_path / "broken", set()
    while kills < KILLS or out.exists():
        status, said = run(command(verb, out), rng.uniform(0.05, 0.95) * seconds if kills < KILLS else None)
        assert done <= (done := finished_work(out))
        if status is None:
            kills += 1
            out.mkdir(exist_ok=True)
        else:
            assert status == 0 and result_of(verb, out) == expected, said
            shutil.rmtree(out)
            done = set()


@pytest.mark.parametrize(
    "verb", [verb if verb == "inspect" else pytest.param(verb, marks=pytest.mark.slow) for verb in VERBS]
)
def test_no_room_to_write(tmp_path, command, verb):
    assert run(command(verb, tmp_path / "whole"))[0] == 0
    for size in (1, 3000, 30_000) if verb == "inspect" else (1, 3000, 30_000, 1_000_000):
        status, said = run(command(verb, tmp_path / "full"), largest_file=size)
        assert status in (1, 2) and "Traceback" not in said, said
        finished_work(tmp_path / "full")
    assert run(command(verb, tmp_path / "full"))[0] == 0
    assert result_of(verb, tmp_path / "full") == result_of(verb, tmp_path / "whole")
