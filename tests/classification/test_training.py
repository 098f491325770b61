import json

import numpy as np
import pytest
from sklearn.metrics import f1_score

from tests.generated import read, save, spotted_tile, write_tiles
from weld_mm.classification import TileClassifier
from weld_mm.model_record import Preprocessing
from weld_mm.networks.checkpoints import Checkpoint
from weld_mm.radiograph.image import FilmFacts
from weld_mm.radiograph.polarity import Polarity
from weld_mm.radiograph.tile_pixels import prepare_tile
from weld_mm.scoring.tile_scores import TileScores


def test_a_classifier_learns_and_is_scored_on_films_of_its_own(cli, classifier, tiny_classifier, tmp_path):
    unseen = write_tiles(tmp_path / "unseen", ["other0", "other1"], per_class=6, seed=1)
    result = json.loads(
        cli("test", tiny_classifier, classifier, "--data", unseen, "--work-dir", tmp_path, "--json").out
    )
    scores = TileScores.read(tmp_path)
    assert result["macro_f1"] == pytest.approx(f1_score(scores.truth, scores.predicted, average="macro"))
    assert result["macro_f1"] > 0.85 and result["images"] == 36 and not result["warnings"]
    assert (tmp_path / "confusion.png").is_file() and set(scores.films) == {"other0", "other1"}
    probabilities = TileClassifier.load(classifier)(read(scores.tiles[0].file))
    np.testing.assert_allclose(list(probabilities.values()), scores.probabilities[0], atol=0.03)


def test_the_best_checkpoint_has_the_best_validation_f1(classifier):
    history = Checkpoint.read(classifier.with_name("last.pth")).content["meta"]["history"]
    best = max((row["macro_f1"], row["epoch"]) for row in history if "macro_f1" in row)
    assert Checkpoint.read(classifier).content["meta"]["epoch"] == best[1]


def test_training_tiles_unknown_films_and_unknown_classes_are_marked(cli, classifier, tiny_classifier, tiles, tmp_path):
    command = ["test", tiny_classifier, classifier, "--work-dir", tmp_path, "--json", "--split", "all", "--data"]
    assert json.loads(cli(*command, tiles).out)["warnings"][0].startswith("LEAK")
    for name, kind in (("Pore", "porosity"), ("slag", "crack")):
        save(tmp_path / "data" / name / "a.png", spotted_tile(99, kind)[0])
    result = json.loads(cli(*command, tmp_path / "data").out)
    assert result["warnings"][0].startswith("POSSIBLY LEAKING") and result["accuracy"] == 0.5
    assert result["classes"]["slag"]["recall"] == 0 and (tmp_path / "mistakes.png").is_file()


def test_a_tile_keeps_its_own_levels_at_any_depth_and_polarity(tmp_path):
    pixels, _ = spotted_tile(0, "sound")
    twins = [
        read(save(tmp_path / "8.png", pixels)),
        read(save(tmp_path / "16.png", pixels.astype(np.uint16) * 257)),
        read(save(tmp_path / "12.png", (pixels * (4095 / 255)).round().astype(np.uint16))),
        read(save(tmp_path / "bright.png", ~pixels), FilmFacts(polarity=Polarity.VOIDS_BRIGHT)),
    ]
    for twin in twins:
        np.testing.assert_allclose(prepare_tile(twin, Preprocessing("tile"), 48)[..., 0], pixels, atol=0.05)
    dark = read(save(tmp_path / "dark.png", pixels.astype(np.uint16) * 4))
    assert prepare_tile(dark, Preprocessing("tile", full_scale=4095), 48).max() < 64


@pytest.mark.parametrize(("data", "named"), [("films", "several classes"), ("one", "two classes")])
def test_data_that_does_not_suit_a_classifier(cli, tiny_classifier, films, tmp_path, data, named):
    for number in range(3):
        save(tmp_path / "one" / "crack" / f"{number}.png")
    folder = films if data == "films" else tmp_path / "one"
    assert named in cli("train", tiny_classifier, "--data", folder, "--work-dir", tmp_path / "w", status=2).err


def test_a_detector_and_a_classifier_are_not_mixed_up(cli, classifier, tiny_classifier, trained, tiny_config, tmp_path):
    assert "another kind" in cli("test", tiny_config, classifier, status=2).err
    assert "detection" in cli("train", tiny_classifier, "--init", trained, "--work-dir", tmp_path, status=2).err
    assert "study" in cli("train", "svc", status=2).err
