import json

import cv2
import numpy as np
import pytest

from tests.generated import film, load, save, write
from weld_mm.data import copies
from weld_mm.data.kinship import examine
from weld_mm.data.naming import film_of_tile


def check(cli, folder, *options, status=0):
    return json.loads(cli("data", "check", folder, "--json", *options, status=status).out)


@pytest.mark.parametrize("hashed", [False, True])
def test_copies_are_found_however_they_were_saved(tmp_path, cli, monkeypatch, hashed):
    if hashed:
        monkeypatch.setattr(copies, "_ALL_PAIRS_UP_TO", 0)
    originals = [film(seed, 227, 200) for seed in range(40)]
    for seed, pixels in enumerate(originals):
        save(tmp_path / "train" / "crack" / f"{seed}.png", pixels)
    versions = {
        "renamed.png": lambda pixels: pixels,
        "flipped.png": lambda pixels: pixels[:, ::-1],
        "turned.png": np.rot90,
        "lossy.jpg": lambda pixels: pixels,
        "deep.tif": lambda pixels: pixels.astype(np.uint16) * 257,
        "inverted.png": lambda pixels: ~pixels,
        "small.png": lambda pixels: cv2.resize(pixels, None, fx=0.7, fy=0.7),
    }
    expected = [
        {
            str(tmp_path / "train" / "crack" / f"{seed}.png"),
            str(save(tmp_path / "test" / "pore" / name, edit(originals[seed]))),
        }
        for seed, (name, edit) in enumerate(versions.items())
    ]
    report = check(cli, tmp_path, "--strict", status=1)
    assert sorted(map(sorted, report["copies"])) == sorted(map(sorted, expected))
    assert [leak["kind"] for leak in report["leaks"]] == ["copies"] * len(versions)
    assert len(report["copies_with_different_classes"]) == len(versions)


def test_overlapping_tiles_are_one_film_even_without_its_name(tmp_path, cli):
    pixels = film(0, 600, 227)
    save(tmp_path / "train" / "crack" / "a.png", pixels[:, :227])
    save(tmp_path / "test" / "crack" / "b.png", pixels[:, 111:338])
    save(tmp_path / "test" / "crack" / "other.png", film(1, 227, 227))
    report = check(cli, tmp_path)
    (leak,) = report["leaks"]
    assert leak["kind"] == "film" and leak["files"]["test"] == [str(tmp_path / "test" / "crack" / "b.png")]
    assert report["splits"]["test"]["related_to_training"] == 1 and not report["copies"]


def test_tiles_of_one_film_and_films_of_one_weld(tmp_path, cli):
    for name in (
        "train/crack/F1_x0_y0",
        "val/crack/F1_x900_y0",
        "train/crack/left",
        "test/crack/right",
        "test/crack/z",
    ):
        save(tmp_path / f"{name}.png")
    write(tmp_path / "films.csv", "file,weld\nleft,W1\nright,w1\nz,W2\n")
    assert [(leak["kind"], list(leak["files"])) for leak in check(cli, tmp_path)["leaks"]] == [
        ("film", ["train", "val"]),
        ("weld", ["train", "test"]),
    ]


def test_a_shared_logo_and_blank_margins_relate_nothing(tmp_path):
    for seed in range(6):
        pixels = np.pad(film(seed, 300, 200), 60, constant_values=255)
        pixels[:40, :60] = film(99, 60, 40)
        save(tmp_path / "crack" / f"{seed}.png", pixels)
    assert len(examine(load(tmp_path)).families.lists()) == 6


@pytest.mark.parametrize(
    ("stem", "expected"),
    [
        ("RRT-30R_Img1_A80_S1_[9][58]", "RRT-30R"),
        ("weld7_0_320_320_640", "weld7"),
        ("weld7_tile_12_jpg.rf.0a1b2c", "weld7"),
        ("W0001_0004", None),
        ("scan_2024_05_17_0001", None),
        ("tile_feb5dbfbeb", None),
    ],
)
def test_the_film_in_a_tiles_name(stem, expected):
    assert film_of_tile(stem) == expected


def test_check_names_every_faulty_file_and_draws_the_rest(tmp_path, cli):
    data = tmp_path / "data"
    for name in ("good", "cut", "bad_row"):
        save(data / f"{name}.png")
        write(data / f"{name}.txt", "0 0.5 0.5" if name == "bad_row" else "0 0.5 0.5 0.9 0.025")
    (data / "cut.png").write_bytes((data / "cut.png").read_bytes()[:2000])
    report = check(cli, data, "--out", data / "report")
    assert "cut.png" in report["unreadable"][0] and "bad_row.txt" in report["bad_labels"][0]
    assert (report["labelled_images"], report["boxes"]["tiny"], report["boxes"]["slender"]) == (1, 1, 1)
    assert (data / "report" / "gallery_01.png").is_file()
    assert check(cli, data) == report, "the gallery inside the folder is not read as data"


def test_different_frames_of_one_real_panel_are_not_copies(real_data, cli):
    assert check(cli, real_data / "diconde")["copies"] == []
