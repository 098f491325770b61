"""Table A1's search beside a plain GridSearchCV over the same pipeline, in processor time on simulated tiles."""

import tempfile
import time
from pathlib import Path

import msgspec
import numpy as np
from common import print_machine
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.pipeline import Pipeline

from weld_mm.classification.classical import Classical, search_grid
from weld_mm.data.options import DataOptions
from weld_mm.data.tile_classes import tile_class
from weld_mm.engine.config import load_config, section
from weld_mm.engine.datasets import RunData
from weld_mm.model_record import Preprocessing
from weld_mm.radiograph.reading import read_radiograph
from weld_mm.radiograph.tile_pixels import prepare_tile

# Smaller than the paper's, so that the plain search ends in minutes. A larger input only widens the gap.
TILES, SIDE, COMPONENTS = 100, 64, 30

print_machine()
with tempfile.TemporaryDirectory() as folder:
    samples = RunData.read(DataOptions(simulated_films=50), Path(folder), as_tiles=True).dataset.samples[:TILES]
    grey = Preprocessing("tile", channels=1)
    pixels = np.array([prepare_tile(read_radiograph(sample.source), grey, SIDE).ravel() for sample in samples])
labels = np.unique(list(map(tile_class, samples)), return_inverse=True)[1]
folds = list(StratifiedKFold(5).split(pixels, labels))
totals = np.zeros(2)
for name in ("svc", "decision_tree", "knn", "random_forest"):
    recipe = section(load_config(name, needs="classical"), "classical", Classical)
    recipe = msgspec.structs.replace(recipe, components=COMPONENTS)
    pipeline = Pipeline([("reduce", recipe.reduction(TILES, 0)), ("model", recipe.classifier({}, 0))])
    grid = {f"model__{key}": values for key, values in recipe.grid.items()}
    start = time.process_time()
    plain = GridSearchCV(pipeline, grid, scoring="f1_macro", cv=folds, refit=False).fit(pixels, labels).best_score_
    middle = time.process_time()
    own = search_grid(recipe, pixels, labels, folds, 0)[1]
    totals += (seconds := np.diff([start, middle, time.process_time()]))
    print(
        f"{name}: {seconds[0]:.1f} s against {seconds[1]:.1f} s ({seconds[0] / seconds[1]:.1f}×),",
        f"best macro-F1 {plain:.6f} and {own:.6f}",
        flush=True,
    )
print(f"All four: {totals[0] / totals[1]:.1f}×")
