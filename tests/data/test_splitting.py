import json
import shutil
from collections import Counter

from tests.generated import film, save, write


def add_films(folder, numbers):
    for number in numbers:
        name = "crack" if number % 5 == 0 else "pore"
        for tile in range(2):
            save(folder / name / f"film{number}_x{tile}_y0.png", film([number, tile], 40, 40))


def split(cli, folder, *options):
    cli("data", "split", folder, *options)
    content = json.loads((folder / "weld_mm_split.json").read_text("utf-8"))
    assert content["version"] == 1
    return {image["file"]: image["split"] for image in content["images"]}


def test_a_split_is_stratified_seeded_and_does_not_leak(tmp_path, cli):
    add_films(tmp_path, range(40))
    shutil.copy(tmp_path / "pore" / "film1_x0_y0.png", tmp_path / "pore" / "copy.png")
    write(tmp_path / "films.csv", "film,weld\n" + "".join(f"film{n},W{n // 2}\n" for n in range(30, 40)))
    before = sorted(tmp_path.rglob("*.png"))
    sides = split(cli, tmp_path)
    counts = Counter((name.partition("/")[0], side) for name, side in sides.items())
    assert counts["crack", "val"] == counts["crack", "test"] == 2
    assert 8 <= counts["pore", "val"] <= 12 and 8 <= counts["pore", "test"] <= 12
    report = json.loads(cli("data", "check", tmp_path, "--json").out)
    assert report["leaks"] == [] and list(report["splits"]) == ["train", "val", "test"]
    assert sorted(tmp_path.rglob("*.png")) == before

    for seed, same in (("0", True), ("1", False)):
        (tmp_path / "weld_mm_split.json").unlink()
        assert (split(cli, tmp_path, "--seed", seed) == sides) is same


def test_a_held_out_film_stays_held_out(tmp_path, cli):
    add_films(tmp_path, range(10))
    first = split(cli, tmp_path)
    held_out = next(name for name, side in first.items() if side == "test" and "_x0_" in name)
    add_films(tmp_path, range(10, 30))
    late_tile = held_out.replace("_x0_", "_x500_")
    save(tmp_path / late_tile)
    (tmp_path / held_out).rename(tmp_path / "pore" / "renamed.png")
    (tmp_path / held_out.replace("_x0_", "_x1_")).unlink()
    second = split(cli, tmp_path, "--seed", "5")
    assert all(second[name] == side for name, side in first.items() if name != held_out)
    assert second[late_tile] == second["pore/renamed.png"] == "test"


def test_three_films_fill_three_sides(tmp_path, cli):
    add_films(tmp_path, [1, 2, 3])
    assert Counter(split(cli, tmp_path).values()) == {"train": 2, "val": 2, "test": 2}


def test_split_does_not_replace_another_file(tmp_path, cli):
    add_films(tmp_path / "data", [1, 2, 3])
    notes = write(tmp_path / "notes.json", "{}")
    assert "notes.json" in cli("data", "split", tmp_path / "data", "--out", notes, status=2).err
    assert notes.read_text("utf-8") == "{}"
