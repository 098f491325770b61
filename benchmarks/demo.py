"""The demo's time, score, memory and wait for data, and the time of `--help`."""

import json
import tempfile
from pathlib import Path

from common import WELD_MM, print_machine, run

print_machine()
print(f"--help: {min(run(*WELD_MM, '--help').seconds for _ in range(5)):.2f} s")
with tempfile.TemporaryDirectory() as name:
    finished = run(*WELD_MM, "demo", "--work-dir", name)
    scores, history = (json.loads(Path(name, f).read_text("utf-8")) for f in ("test/scores.json", "history.json"))
waited = sum(row["data_seconds"] for row in history["epochs"]) / sum(row["seconds"] for row in history["epochs"])
print(f"Demo: {finished}, {waited:.1%} of training waiting for data, mAP50 {scores['mAP50']:.3f} on simulated films")
