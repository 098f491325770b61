from collections import Counter

import numpy as np

from tests.generated import coco, film, load, save, write
from weld_mm.radiograph.reading import read_radiograph


def classes_by_stem(folder):
    return {s.source.stem: s.defects[0].name if s.defects else "sound" for s in load(folder).samples}


def test_tiles_from_boxes(tmp_path, cli):
    pixels = film(0, 500, 100, bits=12)
    save(tmp_path / "films" / "f.png", pixels)
    defects = [("../pore", [20, 40, 10, 10]), ("../pore", [120, 40, 9, 9]), ("crack", [140, 60, 162, 4])]
    write(tmp_path / "films" / "l.json", coco({"f.png": defects}, ("../pore", "crack")))
    printed = cli("data", "tiles", tmp_path / "films", tmp_path / "tiles", "--size", "100").out
    assert classes_by_stem(tmp_path / "tiles") == {"f_x0_y0": "%2Fpore", "f_x200_y0": "crack", "f_x400_y0": "sound"}
    assert "Dropped 1 tiles: mixed" in printed and "Dropped 1 tiles: too little" in printed
    tile = next(s for s in load(tmp_path / "tiles").samples if s.source.stem == "f_x200_y0")
    assert tile.film == "f" and np.array_equal(read_radiograph(tile.source).pixels, pixels[:, 200:300])


def test_tiles_from_spans_lie_on_the_weld(tmp_path, cli):
    save(tmp_path / "films" / "f.png", np.roll(film(0, 1000, 400), 80, axis=0))
    write(tmp_path / "films" / "l.json", coco({"f.png": [("crack", [100, 0, 250, 400])]}, extent="span"))
    cli("data", "tiles", tmp_path / "films", tmp_path / "tiles", "--size", "100", "--per-class", "3")
    tiles = classes_by_stem(tmp_path / "tiles")
    assert Counter(tiles.values()) == {"crack": 2, "sound": 3}
    assert all(abs(int(stem.rpartition("_y")[2]) + 50 - 280) < 30 for stem in tiles)


def test_the_weldvgg_papers_set(real_data, tmp_path, cli):
    cli("data", "tiles", real_data / "gdxray_w0003", tmp_path / "tiles")
    counts = Counter(classes_by_stem(tmp_path / "tiles").values())
    assert counts == {"crack": 23, "lack_of_penetration": 26, "porosity": 30, "sound": 30}
    assert {(s.header.width, s.film[:4]) for s in load(tmp_path / "tiles").samples} == {(248, "RRT-")}
