"""The measured sizes of GDXray W0003's single pores over 2 mm, against those found by cutting the welds up.

Usage: python benchmarks/pore_sizes.py [FILE.onnx]. The table gives only the centimetre in which a pore starts, so each
is paired with the best-scored compact indication that starts there on the bead, whatever its size.
"""

import sys
from statistics import median

import xlrd
from common import real_data

from weld_mm.data.formats import w0003
from weld_mm.data.loading import load_dataset
from weld_mm.data.options import DataOptions
from weld_mm.data.records import Extent
from weld_mm.inspection import Model
from weld_mm.radiograph.reading import read_radiograph

SLACK = 0.25  # of a cell

folder, model = real_data() / "gdxray_w0003", Model.load(*sys.argv[1:])
sheet = xlrd.open_workbook(folder / "real-values.xls").sheet_by_index(0)
rows_of = w0003.group_rows([sheet.row_values(row) for row in range(sheet.nrows)], "real-values.xls")
errors, unpaired = [], 0
for sample in load_dataset(DataOptions(dirs=[str(folder)])).samples:
    pores = [row for row in rows_of[sample.film] if str(row["type"]).startswith("2011") and (row["l"] or 0) > 2]
    if not pores or all(defect.extent is not Extent.SPAN for defect in sample.defects):
        continue
    film = model.examine(read_radiograph(sample.source))
    for row in pores:
        near = [
            each
            for each in film.indications
            if each.span and each.length < 3 * each.width
            if -SLACK <= each.box[0] / w0003.CELL_PIXELS - (row["cells"] - 1) <= 1 + SLACK
        ]
        print(
            f"{sample.film}, cell {row['cells']:.0f}: {row['l']:.2f} mm, measured {near[0].length if near else 'none'}"
        )
        errors += [abs(near[0].length / row["l"] - 1)] if near else []
        unpaired += not near
print(f"Median error {median(errors):.0%} on {len(errors)} pores; {unpaired} more were not called.")
