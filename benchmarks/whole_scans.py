"""A model's calls on GDXray W0003's whole scans, against the flaws that were found by cutting the welds up.

Usage: python benchmarks/whole_scans.py [FILE.onnx]. The table places a flaw only along the weld, so it counts as found
if any call near the weld's line lies in its stretch. "Chance" is the same count with the calls moved along the film.
"""

import sys
from collections import defaultdict

import numpy as np
from common import real_data

from weld_mm.data.formats.w0003 import CELL_PIXELS, PIXEL_SIZE_MM
from weld_mm.data.loading import load_dataset
from weld_mm.data.options import DataOptions
from weld_mm.data.records import Extent
from weld_mm.data.vocabulary import meaning
from weld_mm.inspection import Model
from weld_mm.radiograph.reading import read_radiograph

model, rows, counts = Model.load(*sys.argv[1:]), defaultdict(list), []
for sample in load_dataset(DataOptions(dirs=[str(real_data() / "gdxray_w0003")])).samples:
    indications = model.examine(read_radiograph(sample.source)).indications
    calls = [each for each in indications if each.span]
    counts.append((len(indications), len(indications) - len(calls)))
    if not sample.defects:
        print(f"The sound film {sample.source.stem}: {len(indications)} calls")
    starts, ends = (np.array([each.box[side] for each in calls]) for side in (0, 2))
    for defect in (defect for defect in sample.defects if defect.extent is Extent.SPAN):
        left, _, right, _ = defect.box
        is_small = defect.name == "porosity" and (right - left - CELL_PIXELS) * PIXEL_SIZE_MM <= 1
        hits = (starts < right) & (ends > left)
        moved = ((starts + shift) % sample.header.width for shift in np.linspace(0.1, 0.9, 17) * sample.header.width)
        chance = np.mean([((own < right) & (own + ends - starts > left)).any() for own in moved])
        is_named = any(meaning(each.name) == defect.name for each, hit in zip(calls, hits, strict=True) if hit)
        rows[defect.name + " up to 1 mm" * is_small].append((hits.any(), is_named, chance))
        if not hits.any() and not is_small:
            print(f"  Missed: {defect.name} on {sample.source.stem}, from {left:.0f} to {right:.0f} px")
for name, own in sorted(rows.items()):
    found, named, chance = np.sum(own, axis=0)
    print(f"{name}: {len(own)} flaws, {found:.0f} found (chance {chance:.0f}), {named:.0f} rightly named")
print("Calls a film, median: {:.0f}, of which {:.0f} far from the weld's line".format(*np.median(counts, axis=0)))
