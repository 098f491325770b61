import json

import pytest

from weld_mm.zoo import CONFIG_DIR

# The released LF-YOLO's parameters and GFLOPs.
RELEASED = {
    "lf_yolo_x0.5_320": (1_839_374, 1.080),
    "lf_yolo_quick_320": (1_839_374, 1.080),
    "lf_yolo_x0.75_320": (4_099_703, 2.279),
    "lf_yolo_320": (7_253_972, 3.947),
    "lf_yolo_x1.25_320": (11_302_181, 6.083),
    "lf_yolo_x0.75_640": (4_233_452, 9.861),
    "lf_yolo_640": (7_432_073, 16.781),
    "lf_yolo_x1.25_640": (11_524_634, 25.575),
}
TABLE_III = {
    "cascade_rcnn_r50": 68.9,
    "cascade_rcnn_r101": 87.9,
    "faster_rcnn_r50": 41.1,
    "faster_rcnn_r101": 60.1,
    "dynamic_rcnn_r50": 41.1,
    "retinanet_r50": 36.2,
    "vfnet_r50": 32.5,
    "vfnet_r101": 51.5,
    "reppoints_r50": 36.6,
    "ssd300_vgg16": 24.0,
    "yolov3_darknet53": 62.0,
    "ssd300_mobilenetv2": 3.1,
    "yolov3_mobilenetv2": 3.7,
}
# The paper prints 1.1 for rmf_no_spp; one branch of three GDConvs comes to 1.2.
TABLES_V_AND_VI = {
    "efe_no_stm_no_ghost": 5.6,
    "efe_no_stm": 1.9,
    "efe_no_ghost": 4.2,
    "efe_rmf_whole": 1.8,
    "rmf_no_spp_no_gdconv": 1.1,
    "rmf_no_spp": 1.2,
    "rmf_no_gdconv": 1.4,
}


def costs(cli, names):
    return {row["config"]: row for row in json.loads(cli("cost", *names, "--json").out)}


def test_lf_yolo_against_the_released_model(cli):
    for name, row in costs(cli, RELEASED).items():
        assert (row["params"], 2 * row["macs"] / 1e9) == pytest.approx(RELEASED[name], rel=0.003)
        assert row["input_size"] == int(name[-3:])


def test_the_classifiers_against_the_paper(cli):
    rows = costs(cli, ["weldvgg_224", "mobilenet_v3_224", *(CONFIG_DIR / "weldvgg_ablations").glob("*.py")])
    assert (rows["weldvgg_224"]["params"], rows["mobilenet_v3_224"]["params"]) == (56_198_468, 1_521_956)
    assert rows["weldvgg_224"]["macs"] == pytest.approx(10.31e9, rel=0.001)
    assert rows["weldvgg_grayscale"]["params"] == 56_198_468 - 2 * 9 * 64 and rows["weldvgg_192"]["input_size"] == 192
    assert len(rows) == 8


def test_the_baselines_are_table_three_and_download_nothing(cli, monkeypatch):
    monkeypatch.setattr("timm.create_model", None)
    rows = costs(cli, (CONFIG_DIR / "baselines").glob("*.py"))
    assert {name: row["params"] / 1e6 for name, row in rows.items()} == pytest.approx(TABLE_III, rel=0.03)


def test_the_ablations_are_tables_five_and_six(cli):
    rows = costs(cli, (CONFIG_DIR / "ablations").glob("*.py"))
    assert {name: round(row["params"] / 1e6, 1) for name, row in rows.items()} == TABLES_V_AND_VI
