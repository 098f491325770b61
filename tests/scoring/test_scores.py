from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from weld_mm.data.formats import coco
from weld_mm.data.records import Defect, Sample
from weld_mm.model_record import Counts, ThresholdGoal
from weld_mm.radiograph.calls import Calls
from weld_mm.radiograph.image import Header, Source
from weld_mm.scoring.bootstrap import map50_interval
from weld_mm.scoring.predictions import write_predictions
from weld_mm.scoring.scores import Scores
from weld_mm.scoring.thresholds import choose_threshold


def sample(names, boxes):
    defects = tuple(Defect(name, tuple(box)) for name, box in zip(names, np.array(boxes).tolist(), strict=True))
    return Sample(Source(Path("a.png")), Header(9000, 9000), defects)


def row_of_boxes(count):
    return np.array([(20 * index, 0, 20 * index + 10, 10) for index in range(count)], float)


@settings(max_examples=15)
@given(st.integers(0, 10**6))
def test_average_precision_equals_pycocotools(tmp_path_factory, seed):
    rng, classes = np.random.default_rng(seed), ["a", "b"]
    samples, calls = [], []
    for count in (12, 0, 5):
        corners = rng.uniform(0, 80, (count, 2))
        boxes, labels = np.hstack([corners, corners + rng.uniform(10, 40, (count, 2))]).round(2), np.arange(count) % 2
        samples.append(sample([classes[label] for label in labels], boxes))
        called = np.concatenate([boxes, boxes, row_of_boxes(3)]) + rng.uniform(-3, 3, (2 * count + 3, 4))
        calls.append(Calls(called.round(2), rng.random(len(called)), rng.integers(2, size=len(called))))
    scores = Scores(samples, calls, classes)
    path = tmp_path_factory.getbasetemp() / "calls.json"
    write_predictions(path, scores, "abc", {})
    truth = COCO()
    truth.dataset = coco.document(samples, "abc", classes, [coco.label_annotations(s, classes) for s in samples], {})
    truth.createIndex()
    reference = COCOeval(truth, COCO(path), "bbox")
    reference.evaluate(), reference.accumulate(), reference.summarize()
    figures = scores.figures()
    assert (figures["mAP50_95"], figures["mAP50"]) == pytest.approx(reference.stats[:2])


def test_hundreds_of_pores_are_all_scored():
    boxes = row_of_boxes(400)
    scores = Scores([sample(["pore"] * 400, boxes)], [Calls(boxes, np.ones(400), np.zeros(400, int))], ["pore"])
    assert scores.figures()["mAP50"] == 1


@pytest.mark.parametrize(
    ("model", "labels", "expected"),
    [
        (["crack", "blow_hole", "slag"], ["Porosity", "crack"], 0.0),
        (["blow_hole", "crack", "slag"], ["Porosity", "crack"], 1.0),
        (["pore", "crack"], ["defect", "defect"], 1.0),
        (["pore", "crack"], ["pore", "undercut"], 0.5),
    ],
)
def test_classes_pair_by_meaning(model, labels, expected):
    boxes = row_of_boxes(2)
    assert (
        Scores([sample(labels, boxes)], [Calls(boxes, np.ones(2), np.arange(2))], model).figures()["mAP50"] == expected
    )


def test_sound_films_count_false_calls_and_have_no_ap():
    figures = Scores([sample([], [])], [Calls(row_of_boxes(2), np.array([0.9, 0.1]), np.zeros(2, int))], ["a"]).figures(
        0.5
    )
    assert figures["mAP50"] is None and figures["at_threshold"]["false_calls"] == 1


@pytest.mark.parametrize(
    ("goal", "score", "counts"),
    [
        (ThresholdGoal(recall=0.5), 0.75, Counts(4, 2, 0)),
        (ThresholdGoal(recall=0.75), 0.55, Counts(4, 3, 1)),
        (ThresholdGoal(false_calls_per_film=2), 0.55, Counts(4, 3, 1)),
        (ThresholdGoal(recall=1, false_calls_per_film=0), 0.75, Counts(4, 2, 0)),
        (ThresholdGoal(recall=1), 0.3, Counts(4, 4, 3)),
    ],
)
def test_the_threshold_meets_its_goal(goal, score, counts):
    boxes = row_of_boxes(7)
    calls = Calls(boxes, np.linspace(0.9, 0.3, 7), np.zeros(7, int))
    threshold = choose_threshold(Scores([sample("aaaa", boxes[[0, 1, 3, 6]])], [calls], ["a"]).matches, goal, ["a"])
    assert (threshold.score, threshold.total, threshold.by_class) == (pytest.approx(score), counts, {"a": counts})


@pytest.mark.parametrize(("films", "unit"), [(40, "40 independent films"), (2, "stretches")])
def test_the_bootstrap_interval_holds_the_score_and_narrows_with_data(films, unit):
    def interval_and_score(per_film):
        rng, boxes = np.random.default_rng(0), row_of_boxes(400)[:: 400 // per_film]
        samples = [replace(sample("a" * per_film, boxes), film=str(index)) for index in range(films)]
        calls = [
            Calls(boxes + 30 * (rng.random((per_film, 1)) < 0.3), rng.random(per_film), np.zeros(per_film, int))
            for _ in samples
        ]
        scores = Scores(samples, calls, ["a"])
        return map50_interval([scores]), scores.figures()["mAP50"]

    (wide, _), (narrow, score) = interval_and_score(10), interval_and_score(200)
    assert narrow.low < score < narrow.high and unit in narrow.method
    assert 0 < narrow.high - narrow.low < (wide.high - wide.low) / 2
