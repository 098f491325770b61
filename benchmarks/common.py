"""What the benchmarks share. They measure memory as Linux does."""

import os
import platform
import re
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from statistics import median

WELD_MM = [sys.executable, "-m", "weld_mm"]


def real_data() -> Path:
    if not os.environ.get("WELD_MM_REAL_DATA"):
        sys.exit("Set WELD_MM_REAL_DATA to the folder of real radiographs (docs/benchmarks.md).")
    return Path(os.environ["WELD_MM_REAL_DATA"])


def print_machine() -> None:
    info = Path("/proc/cpuinfo").read_text(encoding="utf-8")
    name = re.search(r"model name\s*: (.*)", info)
    features = [feature for feature in ("avx2", "avx512f", "avx512_bf16") if feature in info.split()]
    print(f"{name[1] if name else platform.machine()}, {len(os.sched_getaffinity(0))} cores, {' '.join(features)}")


@dataclass(frozen=True)
class Finished:
    seconds: float
    gigabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.gigabytes:.2f} GB"


def run(*command: object) -> Finished:
    start = time.perf_counter()
    process = subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"Failed: {' '.join(map(str, command))}")
    return Finished(time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e9)


def side_by_side(works: dict[str, Callable[[], object]], rounds: int) -> dict[str, float]:
    """Each one's median seconds. They take turns, after one round of warm-up."""
    seconds: dict[str, list[float]] = {name: [] for name in works}
    for _ in range(rounds + 1):
        for name, work in works.items():
            start = time.perf_counter()
            work()
            seconds[name].append(time.perf_counter() - start)
    return {name: median(own[1:]) for name, own in seconds.items()}


def print_ratios(title: str, seconds: dict[str, float], per: float = 1) -> None:
    """Against the first."""
    first = next(iter(seconds.values()))
    print(f"{title}: " + "; ".join(f"{name} {1000 * s / per:.1f} ms ({first / s:.1f}×)" for name, s in seconds.items()))
