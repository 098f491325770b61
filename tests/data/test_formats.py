import sys

import numpy as np
import pytest
from PIL import Image

from tests.generated import coco, film, labels_of, load, save, write
from weld_mm.data.formats import w0003
from weld_mm.data.records import Extent, Finding
from weld_mm.errors import UserError

PORE = ("pore", (10, 20, 40, 60))

needs_unicode_names = pytest.mark.skipif(sys.getfilesystemencoding() != "utf-8", reason="no such file can exist here")


def fault(dataset):
    with pytest.raises(UserError) as raised:
        dataset.require_usable()
    return str(raised.value)


def test_coco_classes_are_matched_by_name_across_splits(tmp_path):
    for split, categories in (("train", ("weld defects", "pore", "crack")), ("valid", ("Crack", "weld defects"))):
        save(tmp_path / split / "a.png")
        defects = [(name, [1, 2, 3, 4]) for name in categories if name != "weld defects"]
        write(tmp_path / split / "_annotations.coco.json", coco({"a.png": defects}, categories))
    dataset = load(tmp_path)
    assert dataset.classes == ["crack", "pore"]
    assert [(s.split, s.source.path.parent.name, len(s.defects)) for s in dataset.samples] == [
        ("train", "train", 2),
        ("val", "valid", 1),
    ]


def test_coco_in_its_own_layout_with_a_sound_and_an_unlabelled_image(tmp_path):
    for name in "abc":
        save(tmp_path / "val2017" / f"{name}.png")
    content = coco({r"C:\scans\a.png": [("pore", [10, 20, 30, 40])], "b.png": [], "gone.png": []})
    content["annotations"][0]["segmentation"] = [[10, 20, 40, 20, 25, 60]]
    write(tmp_path / "annotations" / "instances_val2017.json", content)
    dataset = load(tmp_path)
    assert labels_of(dataset) == {"a": [PORE], "b": []}
    assert dataset.samples[0].defects[0].outlines[0].tolist() == [[10, 20], [40, 20], [25, 60]]
    assert [sample.source.stem for sample in dataset.unlabelled] == ["c"]
    assert "gone.png" in dataset.findings[Finding.ORPHANS][0]


def test_coco_rotation_gives_the_turned_extent(tmp_path):
    save(tmp_path / "a.png")
    write(tmp_path / "l.json", coco({"a.png": [("crack", [30, 35, 60, 10])]}, attributes={"rotation": 90}))
    assert labels_of(load(tmp_path)) == {"a": [("crack", (55, 10, 65, 70))]}


def test_a_models_output_is_refused_until_it_is_reviewed(tmp_path):
    save(tmp_path / "a.png")
    content = coco({"a.png": [("pore", [10, 20, 30, 40])]}, score=0.9)
    write(tmp_path / "l.json", content)
    assert "a model's calls" in fault(load(tmp_path))
    content["images"][0]["reviewed"] = True
    write(tmp_path / "l.json", content)
    assert labels_of(load(tmp_path)) == {"a": [PORE]}


def test_two_versions_of_the_labels_need_a_choice(tmp_path):
    save(tmp_path / "a.png")
    write(tmp_path / "old.json", coco({"a.png": []}))
    write(tmp_path / "new.json", coco({"a.png": [("pore", [10, 20, 30, 40])]}))
    assert "--labels" in fault(load(tmp_path))
    assert labels_of(load(tmp_path, labels=["new*"])) == {"a": [PORE]}


def test_two_formats_need_a_choice(tmp_path):
    save(tmp_path / "a.png")
    write(tmp_path / "l.json", coco({"a.png": [("pore", [10, 20, 30, 40])]}))
    write(tmp_path / "a.txt", "")
    with pytest.raises(UserError, match=r"coco .* yolo .*--format"):
        load(tmp_path)
    assert labels_of(load(tmp_path, format="coco")) == {"a": [PORE]}


def test_yolo_as_users_leave_it(tmp_path):
    for name in ("box", "polygon", "sound", "unlabelled"):
        save(tmp_path / "images" / f"{name}.png")
    write(tmp_path / "labels" / "classes.txt", "pore\r\ncrack\r\n")
    write(tmp_path / "labels" / "box.txt", "0 0.25 0.5 0.25 0.5")
    write(tmp_path / "labels" / "polygon.txt", "\n1 0 0 0.5 0 0.5 0.25\n")
    write(tmp_path / "labels" / "sound.txt", "")
    orphan = write(tmp_path / "labels" / "orphan.txt", "0 0.5 0.5 0.1 0.1\n")
    dataset = load(tmp_path)
    expected = {"box": [("pore", (15, 20, 45, 60))], "polygon": [("crack", (0, 0, 60, 20))], "sound": []}
    assert labels_of(dataset) == expected
    assert dataset.findings[Finding.ORPHANS] == [str(orphan)]
    assert dataset.findings[Finding.UNLABELLED] == [str(tmp_path / "images" / "unlabelled.png")]
    assert labels_of(load(tmp_path, unlabelled="sound")) == expected | {"unlabelled": []}


def test_yolo_with_data_yaml_and_namesakes_in_each_split(tmp_path):
    write(tmp_path / "data.yaml", "train: /elsewhere/images/first\nval: images/second\nnames:\n  0: no\n  1: 裂纹\n")
    for index, part in enumerate(("first", "second")):
        save(tmp_path / "images" / part / "1.png")
        write(tmp_path / "labels" / part / "1.txt", f"{index} 0.5 0.5 0.1 0.1\n")
    assert [(s.split, s.defects[0].name) for s in load(tmp_path).samples] == [("train", "no"), ("val", "裂纹")]


def test_an_orphan_does_not_label_a_namesake_elsewhere(tmp_path):
    for folder, name in (("train", "a"), ("val", "b"), ("site1", "c"), ("site2", "d")):
        save(tmp_path / folder / f"{name}.png")
    write(tmp_path / "train" / "b.txt", "0 0.5 0.5 0.1 0.1")
    write(tmp_path / "site1" / "d.txt", "0 0.5 0.5 0.1 0.1")
    dataset = load(tmp_path)
    assert not dataset.samples and len(dataset.findings[Finding.ORPHANS]) == 2


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("0 0.5 0.5 0.1 0.1 0.87", "a model's calls"),
        ("0 60 40 10 10", "in pixels"),
        ("0 0.5 0.5 0.1", "not a YOLO row"),
        ("5 0.5 0.5 0.1 0.1", "only 1 classes"),
        ("pore 0.5 0.5 0.1 0.1", "not a row of numbers"),
        ("to be labelled", "not a row of numbers"),
    ],
)
def test_a_bad_yolo_row_is_named_and_never_sound(tmp_path, row, cause):
    save(tmp_path / "a.png")
    write(tmp_path / "classes.txt", "pore")
    write(tmp_path / "a.txt", row)
    dataset = load(tmp_path, unlabelled="sound")
    assert not dataset.samples and "a.txt, line 1" in fault(dataset) and cause in fault(dataset)


def voc(*objects, size=(0, 0)):
    boxes = "".join(
        f"<object><name>{name}</name><bndbox><xmin>{x1}</xmin><ymin>{y1}</ymin><xmax>{x2}</xmax><ymax>{y2}</ymax>"
        "</bndbox></object>"
        for name, (x1, y1, x2, y2) in objects
    )
    return f"<annotation><size><width>{size[0]}</width><height>{size[1]}</height></size>{boxes}</annotation>"


@pytest.mark.parametrize("size", [(0, 0), (999, 999)])
def test_voc_takes_the_size_from_the_image_and_clips(tmp_path, size):
    for name, split in (("a", "train"), ("b", "test")):
        save(tmp_path / "JPEGImages" / f"{name}.jpg")
        write(tmp_path / "Annotations" / f"{name}.xml", voc(PORE, ("crack", (100, -5, 150, 30)), size=size))
        write(tmp_path / "ImageSets" / "Main" / f"{split}.txt", f"{name}\n")
    dataset = load(tmp_path)
    assert labels_of(dataset)["a"] == [("crack", (100, 0, 120, 30)), PORE]
    assert [sample.split for sample in dataset.samples] == ["train", "test"]
    assert len(dataset.findings[Finding.CLIPPED]) == 2


def test_an_image_whose_only_box_is_outside_it_is_not_sound(tmp_path):
    save(tmp_path / "a.png")
    write(tmp_path / "a.xml", voc(("pore", (500, 500, 510, 510))))
    dataset = load(tmp_path)
    assert not dataset.samples and "outside" in dataset.findings[Finding.SKIPPED][0]


@pytest.mark.parametrize(("stated", "box"), [((80, 120), (20, 10, 60, 40)), ((120, 80), (10, 20, 40, 60))])
def test_labels_line_up_under_an_exif_rotation(tmp_path, stated, box):
    from weld_mm.radiograph.reading import read_radiograph

    pixels = np.full((80, 120), 200, np.uint8)
    pixels[20:60, 10:40] = 0
    exif = Image.Exif()
    exif[0x0112] = 6
    save(tmp_path / "a.png", pixels, exif=exif)
    write(tmp_path / "a.xml", voc(("pore", box), size=stated))
    (sample,) = load(tmp_path).samples
    rows, columns = np.nonzero(read_radiograph(sample.source).pixels == 0)
    assert sample.defects[0].box == (columns.min(), rows.min(), columns.max() + 1, rows.max() + 1)


@needs_unicode_names
def test_labelme_shapes(tmp_path):
    save(tmp_path / "图像" / "焊缝 1.png")
    shapes = [
        ("backwards", "rectangle", [[40, 60], [10, 20]]),
        ("气孔", "circle", [[50, 40], [53, 44]]),
        ("polygon", "polygon", [[1, 1], [9, 2], [5, 7]]),
        ("line", "line", [[10, 30], [90, 30]]),
        ("dot", "point", [[5, 5]]),
    ]
    drawn = [{"label": label, "shape_type": kind, "points": points} for label, kind, points in shapes]
    write(tmp_path / "json" / "other name.json", {"shapes": drawn, "imagePath": "..\\图像\\焊缝 1.png"})
    dataset = load(tmp_path)
    assert labels_of(dataset)["焊缝 1"] == [
        ("backwards", (10, 20, 40, 60)),
        ("line", (10, 28.5, 90, 31.5)),
        ("polygon", (1, 1, 9, 7)),
        ("气孔", (45, 35, 55, 45)),
    ]
    assert len(dataset.findings[Finding.SKIPPED]) == 1


def test_gdxray_has_both_x_first(tmp_path):
    save(tmp_path / "W0001_0001.png")
    save(tmp_path / "W0001_0002.png")
    row = "   {}.0000000e+00   1.0000000e+01   4.0000000e+01   2.0000000e+01   6.0000000e+01\n"
    write(tmp_path / "ground_truth.txt", row.format(2) + row.format(7))
    dataset = load(tmp_path)
    assert labels_of(dataset) == {"W0001_0002": [("defect", PORE[1])]}
    assert len(dataset.unlabelled) == len(dataset.findings[Finding.ORPHANS]) == 1


def mask(*regions):
    values = np.zeros((80, 120), np.uint8)
    for value, (x1, y1, x2, y2) in regions:
        values[y1:y2, x1:x2] = value
    return values


@pytest.mark.parametrize(
    ("image", "mask_name", "value"),
    [("images/a.png", "masks/a.png", 255), ("a.tif", "a_mask.png", 1), ("img/a.png", "gt/a.jpg", 255)],
)
def test_black_and_white_masks(tmp_path, image, mask_name, value):
    save(tmp_path / image)
    save(tmp_path / mask_name, mask((value, PORE[1]), (value, (100, 3, 103, 6))))
    dataset = load(tmp_path)
    assert labels_of(dataset) == {"a": [("defect", PORE[1]), ("defect", (100, 3, 103, 6))]}
    assert not dataset.unlabelled and dataset.samples[0].defects[0].outlines


@pytest.mark.parametrize("with_palette", [False, True])
def test_masks_of_several_classes(tmp_path, with_palette):
    save(tmp_path / "images" / "a.png")
    picture = Image.fromarray(mask((1, PORE[1]), (2, (50, 3, 90, 6))))
    if with_palette:
        picture.putpalette([0, 0, 0, 128, 0, 0, 0, 128, 0])
    (tmp_path / "masks").mkdir()
    picture.save(tmp_path / "masks" / "a.png")
    assert load(tmp_path).classes == ["class_1", "class_2"]
    write(tmp_path / "classes.txt", "_background_\npore\ncrack\n")
    assert labels_of(load(tmp_path)) == {"a": [("crack", (50, 3, 90, 6)), PORE]}


def test_a_folder_of_masks_for_each_class(tmp_path):
    save(tmp_path / "images" / "a.png")
    save(tmp_path / "masks" / "pore" / "a.png", mask((255, PORE[1])))
    save(tmp_path / "masks" / "crack" / "a.png", mask())
    assert labels_of(load(tmp_path)) == {"a": [PORE]}


@pytest.mark.parametrize(("values", "cause"), [(mask()[:40], "120×40"), (~mask((255, (1, 1, 5, 5))), "background")])
def test_a_wrong_mask_is_named(tmp_path, values, cause):
    save(tmp_path / "images" / "a.png")
    save(tmp_path / "masks" / "a.png", values)
    assert cause in fault(load(tmp_path))


def test_riawelc_class_folders(tmp_path):
    for split, code in (("training", "Difetto1"), ("validation", "Difetto4"), ("testing", "NoDifetto")):
        save(tmp_path / "DB" / split / code / "RRT-30R_Img1_A80_S1_[9][58].png")
    dataset = load(tmp_path)
    found = {(s.split, s.film, *(defect.name for defect in s.defects)) for s in dataset.samples}
    assert found == {("train", "RRT-30R", "crack"), ("val", "RRT-30R", "lack_of_penetration"), ("test", "RRT-30R")}
    with pytest.raises(UserError, match="needs their boxes"):
        dataset.require_boxes()


def test_a_table_of_classes(tmp_path):
    for name in "abc":
        save(tmp_path / "x" / f"{name}.png")
    write(
        tmp_path / "labels.csv",
        "Site 4\r\n\r\nFile name;Label;Split\r\nA.PNG;crack;Train\r\nb;OK;test\r\nd.png;pore;\r\n",
    )
    dataset = load(tmp_path)
    assert labels_of(dataset) == {"a": [("crack", (0, 0, 120, 80))], "b": []}
    assert [sample.split for sample in dataset.samples] == ["train", "test"]
    assert len(dataset.unlabelled) == len(dataset.findings[Finding.ORPHANS]) == 1


def test_w0003_rows_become_spans_where_the_cells_cross_the_film(tmp_path, monkeypatch):
    lines = [
        ["ROC", "Label", "Cells", "Type", "l", "Max."],
        ["Nr", "", "(cm)", "", "(mm)", "cells"],
        [9.0, "A", 2.0, "5011*", 5.0, 4.0],
        [9.0, "A", 1.0, 402.0, 90.0, ""],
        [70.0, "tube", 1.0, "2011", 1.0, 2.0],
        [202.0, "", "No indication", "", "", 4.0],
    ]
    monkeypatch.setattr(w0003, "_rows_by_film", lambda path: w0003.group_rows(lines, "sheet"))
    write(tmp_path / "real-values.xls", "")
    names = ("RRT-09R", "RRT-70R", "RRT-202R")
    write(tmp_path / "W0003_readme.txt", "".join(f"W0003_000{i}.png is {name}.tif\n" for i, name in enumerate(names)))
    for index in range(3):
        save(tmp_path / f"W0003_000{index}.png", film(index, 992, 300))
    plate, tube, sound = load(tmp_path).samples
    assert [(d.name, d.box, d.extent) for d in plate.defects] == [
        ("imperfect_shape", (248, 0, 620, 300), Extent.SPAN),
        ("lack_of_penetration", (0, 0, 992, 300), Extent.SPAN),
    ]
    assert (plate.film, tube.defects[0].extent, sound.defects) == ("RRT-09R", Extent.IMAGE, ())


def test_classes_are_renamed_merged_and_dropped(tmp_path):
    save(tmp_path / "a.png")
    save(tmp_path / "b.png")
    write(tmp_path / "a.xml", voc(("Blow hole", PORE[1]), ("pinhole", (1, 1, 4, 4)), ("seam", (0, 30, 120, 50))))
    write(tmp_path / "b.xml", voc(("seam", (0, 30, 120, 50))))
    dataset = load(tmp_path, rename={"blow_hole": "pore", "pinhole": "pore"}, drop=["Seam"])
    assert labels_of(dataset) == {"a": [("pore", (1, 1, 4, 4)), PORE], "b": []}
    assert len(dataset.findings[Finding.SKIPPED]) == 2
    with pytest.raises(UserError, match="no class 'saem'"):
        load(tmp_path, drop=["saem"])


@needs_unicode_names
def test_odd_names_are_read_and_litter_is_ignored(tmp_path):
    names = ["a b.png", "[1]+2.PNG", "焊缝.JPG", "v1.2.Tif"]
    for name in names:
        write(save(tmp_path / name).with_suffix(".txt"), "")
    for litter in (".DS_Store", "Thumbs.db", "._a b.png", "__MACOSX/x.png"):
        write(tmp_path / litter, "litter")
    dataset = load(tmp_path)
    assert sorted(sample.source.path.name for sample in dataset.samples) == sorted(names)
    assert not any(dataset.findings.values())


@pytest.mark.parametrize(
    ("folder", "kind", "labelled", "unlabelled", "defects"),
    [
        ("coco16", "coco", 16, 0, 197),
        ("defect_crops", "folders", 140, 0, 140),
        ("diconde", "none", 0, 3, 0),
        ("gdxray", "masks", 7, 0, 477),
        ("gdxray_w0003", "w0003", 24, 0, 135),
        ("riawelc_sample", "folders", 289, 0, 210),
        ("unlabelled", "none", 0, 14, 0),
        ("yolo_strips", "yolo", 6, 1, 7),
    ],
)
def test_real_folders(real_data, folder, kind, labelled, unlabelled, defects):
    dataset = load(real_data / folder)
    dataset.findings.refuse_faults()
    assert (dataset.formats, len(dataset.samples), len(dataset.unlabelled)) == ([kind], labelled, unlabelled)
    assert sum(len(sample.defects) for sample in dataset.samples) == defects
