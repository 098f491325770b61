import csv
import json

import cv2
import numpy as np
import pytest
import torch
from pytorch_grad_cam import GradCAMPlusPlus
from pytorch_grad_cam.metrics import road as library_road
from pytorch_grad_cam.utils.model_targets import ClassifierOutputSoftmaxTarget

from tests.generated import read, save, spotted_tile, write
from weld_mm.classification.predictor import network_input
from weld_mm.explain import ClassifierExplainer, DetectorExplainer
from weld_mm.explain.road import PERCENTILES, removal_masks
from weld_mm.explain.saliency import Saliency
from weld_mm.networks.checkpoints import Checkpoint
from weld_mm.networks.descriptions import build_model
from weld_mm.radiograph.reading import radiograph_from_array


@pytest.fixture(scope="module")
def explainer(classifier):
    return ClassifierExplainer.load(classifier)


def explain(explainer, seed, kind="porosity"):
    return explainer(radiograph_from_array(spotted_tile([50, seed], kind)[0]))


def test_the_map_is_the_librarys_and_leaves_no_gradient(explainer, classifier):
    explanation, model = explain(explainer, 0), Checkpoint.read(classifier).build()
    with GradCAMPlusPlus(model, [model.get_submodule(explainer.layer)]) as library:
        (expected,) = library(network_input(model, explanation.tile[None]), None)
    own = explanation.saliency.at_size(48, 48)
    np.testing.assert_allclose((own - own.min()) / np.ptp(own), expected, atol=1e-3)
    assert all(parameter.grad is None for parameter in explainer.model.parameters())


def test_the_peak_lies_on_the_defect_only_after_training(explainer):
    def share_on_defect(each):
        hits = []
        for seed in range(30):
            kind = ("crack", "porosity")[seed % 2]
            saliency, (x1, y1, x2, y2) = explain(each, seed, kind).saliency, spotted_tile([50, seed], kind)[1]
            y, x = np.unravel_index(saliency.at_size(48, 48).argmax(), (48, 48))
            hits.append(not saliency.is_empty and x1 - 4 <= x < x2 + 4 and y1 - 4 <= y < y2 + 4)
        return np.mean(hits)

    untrained = []
    for seed in range(6):
        torch.manual_seed(seed)
        untrained.append(ClassifierExplainer(build_model(explainer.record.model, "test"), explainer.record))
    assert share_on_defect(explainer) > 0.6 and np.mean(list(map(share_on_defect, untrained))) < 0.3


@pytest.mark.parametrize(
    "raw", [np.zeros((4, 4)), -np.arange(16.0).reshape(4, 4), 5 + 1e-6 * np.eye(4), np.full((2, 2), np.nan)]
)
def test_a_map_of_nothing_is_empty_and_finite(raw):
    assert Saliency.of(raw).is_empty and not Saliency.of(raw).at_size(9, 9).any()


@pytest.mark.parametrize("seed", range(3))
def test_road_is_the_librarys_without_ties_or_noise(explainer, monkeypatch, seed):
    monkeypatch.setattr(library_road.NoisyLinearImputer.__init__, "__defaults__", (0, None))
    explanation, rng = explain(explainer, seed), np.random.default_rng(seed)
    saliency = (
        explanation.saliency.at_size(48, 48) + cv2.resize(rng.random((5, 5)), (48, 48)) + 1e-4 * rng.random((48, 48))
    )
    target = ClassifierOutputSoftmaxTarget(explainer.record.classes.index(explanation.predicted))
    images = network_input(explainer.model, explanation.tile[None]).contiguous()
    (expected,) = library_road.ROADCombined(list(PERCENTILES))(images, saliency[None], [target], explainer.model)
    assert explainer.road_of_map(explanation, saliency, rng, noise=0) == pytest.approx(expected, abs=1e-4)
    assert abs(expected) > 0.01


def test_the_stated_share_is_removed_under_ties():
    saliency = np.zeros((40, 50))
    saliency[:4] = 1
    masks = removal_masks(saliency, np.random.default_rng(0))
    assert masks.mean(axis=(1, 2)).tolist() == [0.8, 0.6, 0.4, 0.2] * 2
    assert masks[4:, :4].all() and not masks[:4, :4].any()


def test_road_is_seeded_and_beats_a_random_map(explainer):
    scores = [explainer.road(explain(explainer, seed)) for seed in range(6)]
    assert scores[0] == explainer.road(explain(explainer, 0)) != explainer.road(explain(explainer, 0), seed=1)
    assert np.mean([each.score - each.random_score for each in scores]) > 0.1


def test_the_command_finishes_the_good_images(cli, classifier, tiny_classifier, tmp_path):
    for kind in ("crack", "sound"):
        save(tmp_path / "in" / kind / "a.png", spotted_tile(1, kind)[0])
    write(tmp_path / "in" / "crack" / "broken.png", "no")
    command = ["explain", tiny_classifier, classifier, tmp_path / "in", "--out", tmp_path / "out"]
    printed = cli(*command, "--road", "--features", "--json", status=2)
    result = json.loads(printed.out)
    assert "broken.png" in printed.err and [row["class"] for row in result["road"]] == ["crack", "sound", "overall"]
    assert [row["predicted"] for row in result["explanations"]] == ["crack", "sound"]
    rows = list(csv.DictReader((tmp_path / "out" / "road.csv").read_text("utf-8-sig").splitlines()))
    assert (
        np.mean([float(row["road"]) for row in rows]) == pytest.approx(result["road"][-1]["mean"]) and rows[0]["image"]
    )
    assert len(list((tmp_path / "out").glob("*.png"))) == 5
    assert "backbone.blocks.1" in cli(*command, "--layer", "backbone.block.1", status=2).err


def test_each_call_of_a_detector_has_a_map_of_its_own(cli, trained, tiny_config, films, tmp_path):
    path = films / "test" / "test0.png"
    calls = list(DetectorExplainer.load(trained)(read(path)))
    assert len(calls) >= 3
    for call in calls[:3]:
        y, x = np.unravel_index(call.saliency.at_size(64, 64).argmax(), (64, 64))
        x1, y1, x2, y2 = call.box_in_tile
        assert x1 - 10 <= x <= x2 + 10 and y1 - 10 <= y <= y2 + 10
    cli("explain", tiny_config, trained, path, "--out", tmp_path, "--features", "--layer", "backbone.stages.1")
    assert len(list(tmp_path.glob("test0.call*.png"))) == len(calls) and (tmp_path / "test0.features.png").is_file()
