"""Time and memory on generated tiles in RIAWELC's layout.

Usage: python benchmarks/many_tiles.py COUNT…
"""

import sys
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np
from common import WELD_MM, print_machine, run

from weld_mm.data.folds import make_folds
from weld_mm.data.options import DataOptions
from weld_mm.engine.datasets import RunData
from weld_mm.progress import map_in_threads

CLASSES, SIDE = ("Difetto1", "Difetto2", "Difetto4", "NoDifetto"), 227
RIAWELC_TILES, RIAWELC_FILMS = 24_407, 29


def write_tiles(root: Path, count: int) -> None:
    """As there, a tenth are test tiles that are copies of training tiles."""
    bead = 80 + 90 * np.exp(-(((np.arange(SIDE, dtype=np.float32) - SIDE / 2) / 70) ** 2))[:, None]

    def write(number: int) -> None:
        rng = np.random.default_rng(number)
        shading = cv2.resize(rng.standard_normal((12, 12), np.float32), (SIDE, SIDE), interpolation=cv2.INTER_CUBIC)
        grain = cv2.resize(rng.standard_normal((150, 150), np.float32), (SIDE, SIDE))
        content = cv2.imencode(".png", (bead + 4 * shading + 2 * grain).astype(np.uint8))[1]
        film = number % (RIAWELC_FILMS * max(1, count // RIAWELC_TILES))
        for split in (
            ("training", "testing") if number % 9 == 0 else ("validation",) if number % 9 > 6 else ("training",)
        ):
            (folder := root / split / CLASSES[number % 4]).mkdir(parents=True, exist_ok=True)
            (folder / f"RRT-{film}R_Img1_A80_S1_[{number % 50}][{number // 50}].png").write_bytes(content)

    list(map_in_threads(write, range(count * 9 // 10), "Writing tiles"))


if __name__ == "__main__":
    print_machine()
    for count in map(int, sys.argv[1:]):
        with tempfile.TemporaryDirectory() as name:
            root, work = Path(name, "tiles"), Path(name, "work")
            write_tiles(root, count)
            print(f"{count} tiles. data check: {run(*WELD_MM, 'data', 'check', root)}", flush=True)
            if count > 2 * RIAWELC_TILES:
                continue
            start = time.perf_counter()
            data = RunData.read(DataOptions(dirs=[str(root)]), work, as_tiles=True)
            folds = make_folds(data.dataset, data.kinship, set(), 10, 0.1, True, 0)
            print(f"  Loading and splitting into {len(folds.held_out)} folds: {time.perf_counter() - start:.1f} s")
            small = ["--cfg-options", "tiling.input_size=32"]
            trained = run(
                *WELD_MM, "train", "weldvgg_narrow_224", "--data", root, "--work-dir", work, "--epochs", 1, *small
            )
            print(f"  One epoch at 32 px: {trained}", flush=True)
            explain = [
                "explain",
                work / "weldvgg_narrow_224.resolved.py",
                work / "best.pth",
                root / "testing",
                "--road",
            ]
            print(f"  ROAD on {count // 10} test tiles: {run(*WELD_MM, *explain, '--out', work / 'maps')}")
