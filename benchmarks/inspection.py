"""`weld-mm inspect`, as a whole process with its report: beside the speed peer, on a huge scan, and on 1,000 films.

Usage: python benchmarks/inspection.py [PEER_PYTHON]. With a Python that has Ultralytics, SAHI and OpenVINO, it times
the peer; without, the large inputs.
"""

import shutil
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import tifffile
from common import WELD_MM, Finished, print_machine, print_ratios, real_data, run, side_by_side
from playwright.sync_api import Page, sync_playwright

from weld_mm.data.simulation.plain import plain_film
from weld_mm.inspection import Model
from weld_mm.inspection.runtime import _openvino
from weld_mm.radiograph.reading import read_headers
from weld_mm.radiograph.tiling import tile_windows
from weld_mm.zoo import STARTER, find_weights

PEER = Path(__file__).with_name("peer_sahi.py")
# Pans and zooms for 120 frames, and gives the time of each.
PAN = """async () => {
  const times = [];
  for (let frame = 0, last = performance.now(); frame < 120; frame++) {
    const side = 600 + 150 * frame, x = 120 * frame;
    lookAt([x, 1500, x + side, 1500 + side / 2], 1, 8);
    await new Promise(requestAnimationFrame);
    times.push(-last + (last = performance.now()));
  }
  return times;
}"""


def inspect(films: Path) -> Finished:
    shutil.rmtree(work / "out", ignore_errors=True)
    return run(*WELD_MM, "inspect", films, "--out", work / "out")


def networks_alone(peers: tuple[str, ...], scans: list[Path]) -> None:
    """All the tiles of those scans, in one runtime and precision, each network with the tiling that it is used with."""
    sizes, core = [(each.width, each.height) for path in scans for each in read_headers(path)], _openvino().Core()
    tiling = Model.load().record.tiling
    files = {name: (work / f"{name}_openvino_model" / f"{name}.xml", 320, 64) for name in peers}
    files["weld_mm"] = find_weights(STARTER, ".onnx"), tiling.tile_size, tiling.overlap
    for precision in ("bf16", "f32"):
        works = {}
        for name, (path, side, overlap) in files.items():
            network = core.compile_model(
                path, "CPU", {"INFERENCE_PRECISION_HINT": precision, "INFERENCE_NUM_THREADS": 1}
            )
            tile = (255 * np.random.default_rng(0).random(tuple(network.input().shape))).astype(
                network.input().element_type.to_dtype()
            )
            count = sum(len(tile_windows(*size, side, overlap)) for size in sizes) // 10
            works[name] = partial(repeat, partial(network.create_infer_request().infer, tile), count)
        seconds = side_by_side(works, 3)
        order = [*sorted(peers, key=seconds.get), "weld_mm"]
        megapixels = np.prod(sizes, axis=1).sum() / 1e7
        print_ratios(
            f"The network on one core in {precision}, a megapixel", {name: seconds[name] for name in order}, megapixels
        )


def repeat(work: Callable[[], object], count: int) -> None:
    for _ in range(count):
        work()


def beside_the_peer(python: str) -> None:
    peers = ("yolo11n", "yolo26n")
    for name in peers:
        run(python, PEER, "export", name, work)
    scans = sorted((real_data() / "gdxray_w0003").glob("*.png"))
    networks_alone(peers, scans[::2])
    for title, paths in (
        ("12 films", scans[::2]),
        ("One film", sorted((real_data() / "gdxray/val/images").iterdir())[:1]),
    ):
        (folder := work / title).mkdir()
        megapixels = sum(cv2.imread(shutil.copy(path, folder), cv2.IMREAD_GRAYSCALE).size for path in paths) / 1e6
        works = {name: partial(run, python, PEER, "predict", work / f"{name}_openvino_model", folder) for name in peers}
        seconds = side_by_side(works | {"weld_mm": partial(inspect, folder)}, 3)
        order = [*sorted(peers, key=seconds.get), "weld_mm"]
        print_ratios(f"{title}, {megapixels:.0f} megapixels", {name: seconds[name] for name in order})


@contextmanager
def opened_report() -> Iterator[tuple[Page, float]]:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--disable-background-networking"]
        )
        page, start = browser.new_page(viewport={"width": 1600, "height": 900}), time.perf_counter()
        page.goto((work / "out" / "report.html").as_uri())
        page.wait_for_function("() => [...pictures.values()].some((each) => each.isReady)")
        yield page, time.perf_counter() - start


def large_inputs() -> None:
    films = [plain_film(np.random.default_rng(seed))[0] for seed in range(50)]
    # 100 × 480 mm at 1200 dpi
    scan = np.vstack([np.hstack(films[row : row + 28]) for row in range(15)])[:4724, :22677]
    tifffile.imwrite(work / "scan.tif", scan)
    print(f"A scan of {scan.size / 1e6:.0f} megapixels in 16 bits: {inspect(work / 'scan.tif')}")
    with opened_report() as (page, _):
        median, slowest = np.percentile(page.evaluate(PAN), [50, 95])
        print(f"  Panning and zooming its page: {median:.0f} ms a frame, and {slowest:.0f} ms at the 95th percentile")
    (folder := work / "films").mkdir()
    for count in (100, 1000):
        for number in range(count):
            cv2.imwrite(folder / f"{number}.png", np.roll(films[number % len(films)], number, axis=1))
        finished = inspect(folder)
        with opened_report() as (_, seconds):
            print(f"{count} simulated films: {finished}; the report opens in {seconds:.2f} s")


if __name__ == "__main__":
    print_machine()
    with tempfile.TemporaryDirectory() as name:
        work = Path(name)
        beside_the_peer(sys.argv[1]) if sys.argv[1:] else large_inputs()
