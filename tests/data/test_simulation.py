import cv2
import numpy as np
import pytest

from tests.generated import film, labels_of, load, save
from weld_mm.data.kinship import examine
from weld_mm.data.simulation import flaws, plain
from weld_mm.data.simulation.films import simulate_film
from weld_mm.radiograph.reading import read_radiograph


def contrasts(pixels, defects):
    """For each defect, its mean level less that of the ring around it."""
    for defect in defects:
        inside = np.zeros(pixels.shape, np.uint8)
        cv2.fillPoly(inside, [outline.astype(np.int32) for outline in defect.outlines], 1)
        ring = cv2.dilate(inside, np.ones((7, 7), np.uint8)) > inside
        yield pixels[inside > 0].mean() - pixels[ring].mean()


def agree_with_their_names(pixels, defects):
    signs = (1 if defect.name in ("dense_inclusion", "spatter") else -1 for defect in defects)
    return [sign * contrast > 0 for sign, contrast in zip(signs, contrasts(pixels, defects), strict=True)]


@pytest.mark.parametrize(("option", "classes"), [([], flaws.CLASSES), (["--plain"], plain.CLASSES)])
def test_the_set_is_seeded_split_and_marked(tmp_path, cli, option, classes):
    for name, seed in (("a", 0), ("b", 0), ("c", 1)):
        assert "SIMULATED" in cli("data", "simulate", tmp_path / name, "--count", 20, "--seed", seed, *option).out
    first, again, other = (load(tmp_path / name) for name in "abc")
    assert labels_of(first) == labels_of(again) != labels_of(other)
    assert first.classes == list(classes) and all(sample.simulated for sample in first.samples)
    assert {sample.split for sample in first.samples} == {"train", "val", "test"}


def test_films_of_both_polarities_are_read_with_their_voids_dark(tmp_path, cli):
    cli("data", "simulate", tmp_path / "set", "--count", 20)
    by_polarity = {}
    for sample in load(tmp_path / "set").samples:
        radiograph = read_radiograph(sample.source)
        by_polarity.setdefault(radiograph.polarity, []).extend(
            agree_with_their_names(radiograph.levels, sample.defects)
        )
    assert len(by_polarity) == 2 and all(np.mean(own) > 0.9 for own in by_polarity.values())


@pytest.mark.parametrize("draw", [plain.plain_film, simulate_film])
def test_labels_lie_on_the_film_and_mark_what_they_name(draw):
    agreeing = []
    for seed in range(40):
        pixels, defects = draw(np.random.default_rng(seed))
        for x1, y1, x2, y2 in (defect.box for defect in defects):
            assert 0 <= x1 < x2 <= pixels.shape[1] and 0 <= y1 < y2 <= len(pixels)
        agreeing += agree_with_their_names(pixels.astype(np.float32), defects)
    assert len(agreeing) > 100 and np.mean(agreeing) > 0.95


def test_defects_go_into_the_bead_of_a_users_films_and_copies_stay_together(tmp_path, cli):
    save(tmp_path / "own" / "a.png", film(1, 900, 400, bits=12))
    save(tmp_path / "own" / "b.png", 4095 - film(2, 900, 400, bits=12))
    assert "10 copies" in cli("data", "simulate", tmp_path / "set", "--into", tmp_path / "own").out
    dataset = load(tmp_path / "set")
    assert sorted(map(len, examine(dataset).families.lists())) == [5, 5]
    agreeing = [agree_with_their_names(read_radiograph(each.source).levels, each.defects) for each in dataset.samples]
    assert np.mean(np.concatenate(agreeing)) > 0.95 and all(sample.simulated for sample in dataset.samples)
    pores = [defect.box for sample in dataset.samples for defect in sample.defects if defect.name == "porosity"]
    assert len(pores) > 20 and all(abs((y1 + y2) / 2 - 200) < 90 for _, y1, _, y2 in pores)


def test_a_film_without_a_bead_takes_no_defects(tmp_path, cli):
    save(tmp_path / "own" / "a.png", np.random.default_rng(0).integers(255, size=(600, 1800), dtype=np.uint8))
    assert "No weld bead" in cli("data", "simulate", tmp_path / "set", "--into", tmp_path / "own", status=2).err
    assert not (tmp_path / "set").exists()
