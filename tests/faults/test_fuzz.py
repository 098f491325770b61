"""Damaged copies of each format that we parse. Each is read, or refused with a message; none may crash or hang."""

import io
import json
import os
import random
import re
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image

from tests.generated import coco, dicom, film, load, save
from weld_mm.data.kinship import examine
from weld_mm.data.options import DataOptions
from weld_mm.data.splitting import apply_stated_splits
from weld_mm.errors import UserError
from weld_mm.inspection import Rules
from weld_mm.inspection.reviews import read_reviews
from weld_mm.radiograph.reading import radiograph_from_array, read_radiographs

ROUNDS = int(os.environ.get("WELD_MM_FUZZ_ROUNDS", 60))
ROOT = Path(__file__).parents[2]
ODD = [
    "",
    "0",
    "-1",
    "1e308",
    "-1e308",
    "1e999",
    "nan",
    "NaN",
    "9" * 30,
    "9" * 5000,
    "0.5",
    "1,5",
    "٣",
    "²",
    "null",
    "true",
]
ODD += [
    "[]",
    "{}",
    '""',
    '"a"',
    '"\\ud800"',
    "[[]]",
    "[" * 3000,
    "\0",
    "\n",
    "\r",
    '"',
    "\t",
    ";",
    "../a",
    "焊",
    "&a",
    "*a",
]
POLYGON = [10, 10, 30, 12, 28, 25]
SIZE = "<size><width>120</width><height>80</height></size>"
BOX = "<bndbox><xmin>10</xmin><ymin>12</ymin><xmax>30</xmax><ymax>25</ymax></bndbox>"
SHAPES = [
    {"label": "pore", "points": [[10, 10], [30, 20]], "shape_type": kind} for kind in ("rectangle", "circle", "line")
]
YOLO = {
    "a.txt": "0 0.5 0.5 0.2 0.1\n1 0.1 0.1 0.4 0.1 0.3 0.3\n",
    "data.yaml": "train: a\nnames:\n  0: pore\n  1: crack\n",
}
# The first file of each folder is the one that is damaged.
FOLDERS = {
    "coco": {"a.json": json.dumps(coco({"a.png": [("pore", [10, 10, 20, 15])]}, segmentation=[POLYGON], rotation=0))},
    "yolo": YOLO,
    "yolo names": dict(reversed(YOLO.items())),
    "voc": {"a.xml": f"<annotation>{SIZE}<object><name>pore</name>{BOX}</object></annotation>"},
    "labelme": {"a.json": json.dumps({"shapes": SHAPES, "imagePath": "a.png", "imageWidth": 120, "imageHeight": 80})},
    "gdxray": {"ground_truth.txt": "1.0e+00 10 30 12 25\n1 40 50 12 25\n"},
    "class table": {"labels.csv": "file,class,split,film\na.png,crack,train,f1\nb1.png,sound,val,f2\n"},
    "film table": {
        "films.csv": "file,weld,offset (mm),thickness,pixel size (um),magnification,polarity\n"
        "a.png,W1,0,12.5,50,1.1,voids-dark\n"
    }
    | YOLO,
    "split": {"weld_mm_split.json": (ROOT / "tests" / "stored" / "0.1.0" / "weld_mm_split.json").read_text("utf-8")}
    | YOLO,
}


def mutated(rng, text):
    tokens = re.findall(r'"[^"]*"|[\w.+-]+|.', text, re.DOTALL)
    for _ in range(rng.choice([1, 1, 2, 4])):
        place = rng.choice(
            [index for index, token in enumerate(tokens) if rng.random() < 0.2 or token[:1].isalnum()] or [0]
        )
        tokens[place] = rng.choice([rng.choice(ODD)] * 3 + [rng.choice(tokens), tokens[place] * 2])
    return "".join(tokens).encode()


def for_each_mutation(path, text, use):
    rng = random.Random(0)
    path.write_bytes(text.encode())
    use()
    for _ in range(ROUNDS):
        path.write_bytes(content := mutated(rng, text))
        try:
            with suppress(UserError):
                use()
        except Exception as error:
            error.add_note(repr(content[:1500]))
            raise


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("name", FOLDERS)
def test_labels_and_tables(tmp_path, name):
    save(tmp_path / "a.png"), save(tmp_path / "b1.png")
    for file, text in FOLDERS[name].items():
        (tmp_path / file).write_text(text, "utf-8")

    def use():
        dataset = load(tmp_path)
        dataset.require_usable()
        apply_stated_splits(dataset, examine(dataset), DataOptions())
        for sample in dataset.samples:
            assert (sample.boxes >= 0).all() and (sample.boxes <= (120, 80, 120, 80)).all()
            outlines = [outline for defect in sample.defects for outline in defect.outlines]
            assert all((outline >= 0).all() and (outline <= (120, 80)).all() for outline in outlines)

    file, text = next(iter(FOLDERS[name].items()))
    for_each_mutation(tmp_path / file, text, use)


def test_rules(tmp_path):
    text = re.sub("#.*\n", "", (ROOT / "weld_mm" / "inspection" / "example_rules.toml").read_text("utf-8"))
    for_each_mutation(tmp_path / "rules.toml", text, lambda: Rules.read(tmp_path / "rules.toml"))


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_reviews(tmp_path):
    content = coco({"a.png": [("pore", [10, 10, 20, 15])]}, segmentation=[POLYGON], model_score=0.5)
    content["annotations"].append({"image_id": 0, "category_id": 2, "bbox": [40, 30, 50, 9]})
    content["images"][0] |= {"sha256": "0", "reviewed": True, "weld_line": [[0, 40], [120, 40]], "pixel_size_mm": 0.1}

    def use():
        for review in read_reviews(tmp_path / "a.json").values():
            lengths = [each.length for each in review.film(radiograph_from_array(film())).indications]
            assert np.isfinite(lengths).all()

    for_each_mutation(tmp_path / "a.json", json.dumps(content), use)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("kind", ["png", "jpeg", "bmp", "tiff", "dicom"])
def test_images(tmp_path, kind):
    file, pixels, rng = io.BytesIO(), film(width=40, height=30), random.Random(0)
    if kind == "dicom":
        dicom(pixels, bits=8, PixelSpacing=[0.1, 0.1], RescaleSlope=2, RescaleIntercept=1).save_as(
            file, enforce_file_format=True
        )
    elif kind == "tiff":
        tifffile.imwrite(file, np.stack([pixels] * 2), photometric="minisblack", resolution=(600, 600))
    else:
        Image.fromarray(pixels).save(file, kind, dpi=(600, 600))
    read = 0
    for number in range(ROUNDS):
        content = bytearray(file.getvalue())
        for _ in range(rng.choice([1, 2, 8])):
            content[rng.randrange(min(len(content), rng.choice([60, 700, 9000])))] = rng.choice(
                [0, 1, 255, rng.randrange(256)]
            )
        (path := tmp_path / f"{number}.png").write_bytes(content)
        with suppress(UserError):
            for radiograph in read_radiographs(path):
                assert radiograph.pixels.shape == (radiograph.header.height, radiograph.header.width)
                assert np.isfinite(radiograph.levels).all()
                read += 1
    assert read or kind == "png", "a PNG has checksums, but some of the others must get as far as their pixels"
