"""Every verb and the Python API, on a small input and on one ten times larger: seconds and peak memory of the process.

Usage: python benchmarks/verbs.py [NAME…]. The inputs are simulated with a seed that nothing was trained or tuned on.
"""

import os
import shutil
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import tifffile
from common import WELD_MM, print_machine, run

from weld_mm.data.simulated_set import write_simulated_set
from weld_mm.data.simulation.films import simulate_film
from weld_mm.radiograph.drawing import encode_png

FILMS, SEED = 20, 2027
READ = "from weld_mm.radiograph.reading import read_radiographs as read; from pathlib import Path; "
EACH_FILM = "[call(each) for path in Path('films').rglob('*.png') for each in read(path)]"
NARROW, QUICK = "weldvgg_narrow_224", "--epochs 1 --cfg-options tiling.input_size=64 tiling.overlap=16"
# In order, since later ones use the results of earlier ones.
JOBS = {
    "data simulate": "data simulate simulated --count {films}",
    "data simulate --into": "data simulate implanted --into scan.png --count 5",
    "data check": "data check films --out check",
    "data split": "data split films --out split.json",
    "data convert": "data convert films yolo --to yolo",
    "data tiles": "data tiles films cut",
    "inspect, films": "inspect films --out report",
    "inspect, one scan": "inspect scan.png --out scan_report",
    "inspect, pages of a TIFF": "inspect pages.tif --out pages_report",
    "train, detector": "train weld_detector --data films --init starter --epochs 1 --work-dir detector",
    "test, detector": "test weld_detector starter --data films --split all",
    "explain, detector": "explain weld_detector starter films/images/val --out calls",
    "export": "export starter --out a.onnx --images films",
    "train, classifier": f"train {NARROW} --data tiles --work-dir classifier {QUICK}",
    "test, classifier": f"test {NARROW} classifier/last.pth --split all",
    "explain, classifier": f"explain {NARROW} classifier/last.pth tiles/images/val --out maps --road",
    "study": "study weldvgg_folds --data tiles --folds 2 --only knn --work-dir study",
    "cost": "cost{configs}",
    "models": "models",
    "Model.examine": f"{READ}from weld_mm.inspection import Model; call = Model.load().examine; {EACH_FILM}",
    "FilmDetector": f"{READ}from weld_mm.detection import *; call = FilmDetector.load('starter'); {EACH_FILM}",
}


def write_inputs(size: int) -> None:
    write_simulated_set(Path("films"), FILMS * size, "realistic", SEED)
    write_simulated_set(Path("tiles"), FILMS * size, "tiles", SEED)
    # Mirrored end to end, so that the weld runs on.
    film = simulate_film(np.random.default_rng([SEED, 1]), (2400, 1000))[0]
    Path("scan.png").write_bytes(encode_png(np.hstack([film[:, :: (-1) ** number] for number in range(size)])))
    pages = [simulate_film(np.random.default_rng([SEED, n]), (384, 256))[0].astype(np.uint16) for n in range(10)]
    tifffile.imwrite("pages.tif", np.stack(pages * 5 * size), photometric="minisblack", compression="zlib")


if __name__ == "__main__":
    print_machine()
    chosen = {name: job for name, job in JOBS.items() if not sys.argv[1:] or name.startswith(tuple(sys.argv[1:]))}
    cells: dict[str, list[str]] = {name: [] for name in chosen}
    for size in (1, 10):
        os.chdir(folder := tempfile.mkdtemp())
        # Apart, since a child starts with its parent's peak memory.
        with ProcessPoolExecutor(1) as pool:
            pool.submit(write_inputs, size).result()
        for name, job in chosen.items():
            verb = [*WELD_MM, *job.format(films=FILMS * size, configs=" lf_yolo_320" * size).split()]
            cells[name].append(str(run(sys.executable, "-c", job) if job.startswith(READ) else run(*verb)))
        os.chdir(tempfile.gettempdir())
        shutil.rmtree(folder)
    for name, (small, large) in cells.items():
        print(f"| {name} | {small} | {large} |")
