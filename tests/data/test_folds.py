import shutil

import pytest

from tests.generated import load, save, spotted_tile, write_tiles
from weld_mm.data.folds import make_folds
from weld_mm.data.kinship import examine
from weld_mm.data.transfer import draw_shots, match_films
from weld_mm.errors import UserError


def examined(folder):
    dataset = load(folder)
    return dataset, examine(dataset)


def films_of(dataset, indices):
    return {dataset.samples[index].film for index in indices}


@pytest.fixture(scope="module")
def riawelc(tmp_path_factory):
    """In its layout, and with its leak: every test tile is a copy of a training tile."""
    root = tmp_path_factory.mktemp("riawelc")
    for film in range(14):
        for label, (folder, kind) in enumerate(
            (("Difetto1", "crack"), ("Difetto2", "porosity"), ("NoDifetto", "sound"))
        ):
            for place, split in enumerate(("training", "training", "validation")):
                name = f"RRT-{film}R_Img1_A80_S1_[{label}][{place}].png"
                path = save(root / split / folder / name, spotted_tile([film, label, place], kind)[0])
                if place == 0 and film < 4:
                    (root / "testing" / folder).mkdir(parents=True, exist_ok=True)
                    shutil.copy(path, root / "testing" / folder)
    return examined(root)


@pytest.mark.parametrize("seed", range(4))
def test_by_default_no_film_or_copy_lies_on_two_sides(riawelc, seed):
    dataset, kinship = riawelc
    folds = make_folds(dataset, kinship, set(), 10, 0.1, True, seed)
    sides = [films_of(dataset, side) for side in (folds.test, *folds.held_out)]
    assert len(folds.held_out) == 10 and sum(map(len, sides)) == len(set().union(*sides)) == 14
    assert len(folds.test) + len(folds.training_pool) == 14 * 9 and folds.leak_remark is None
    assert {row["Class"]: row["Films"] for row in folds.counts_by_class(dataset, kinship)} == {
        "crack": 14,
        "porosity": 14,
        "sound": 14,
    }


def test_the_papers_protocol_says_how_much_leaks(riawelc):
    folds = make_folds(*riawelc, set(), 10, 0.1, False, 0)
    assert len(folds.test) == 12 and len(folds.training_pool) == 14 * 9 and "12 (100%) are copies" in folds.warnings[0]


def test_few_films_give_fewer_folds_and_unknown_films_are_marked(tmp_path):
    write_tiles(tmp_path, "abcd")
    folds = make_folds(*examined(tmp_path), set(), 10, 0.1, True, 0)
    assert len(folds.held_out) == 3 and "3 folds, not 10" in folds.notes[-1] and not folds.leak_remark
    save(tmp_path / "crack" / "stray.png", spotted_tile(7, "crack")[0])
    assert make_folds(*examined(tmp_path), set(), 10, 0.1, True, 0).leak_remark == "possibly leaking"
    with pytest.raises(UserError, match="need three"):
        make_folds(*examined(write_tiles(tmp_path / "two", "ab")), set(), 10, 0.1, True, 0)


def test_transfer_scores_only_films_that_were_neither_trained_on_nor_shots(riawelc, tmp_path):
    other, kinship = examined(write_tiles(tmp_path, ["rrt-3r", "RRT-4R", "p", "q", "r"], per_class=4, seed=50))
    target = match_films(*riawelc, other, kinship, True)
    assert "from the target: RRT-4R, rrt-3r. Dropped from training: none" in target.notes[1]
    for seed in range(4):
        sides = draw_shots(target, (0, 3, 5), seed)
        shots, scored = (
            {n: {i for i in own if own[i] == side} for n, own in sides.items()} for side in ("train", "test")
        )
        assert [len(shots[n]) for n in (0, 3, 5)] == [0, 9, 15] and shots[3] < shots[5] and scored[0] == scored[5]
        assert films_of(other, scored[0]) == {"p", "q", "r"} - films_of(other, shots[5]) != set()


def test_a_target_of_shared_films_takes_some_from_training(riawelc, tmp_path):
    other, kinship = examined(write_tiles(tmp_path, ["RRT-1R", "RRT-2R", "RRT-9R"], seed=50))
    target = match_films(*riawelc, other, kinship, True)
    kept = films_of(other, [index for film in target.films for index in film])
    assert len(kept) == 2 and films_of(riawelc[0], target.left_out_of_source) == kept
    folds = make_folds(*riawelc, target.left_out_of_source, 10, 0.1, True, 0)
    assert not kept & films_of(riawelc[0], folds.training_pool)
