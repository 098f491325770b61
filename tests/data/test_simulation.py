import cv2
import numpy as np

from tests.generated import labels_of, load
from weld_mm.data.simulation import CLASSES, simulate_film


def test_the_set_is_seeded_split_and_marked(tmp_path, cli):
    for name, seed in (("a", 0), ("b", 0), ("c", 1)):
        assert "SIMULATED" in cli("data", "simulate", tmp_path / name, "--count", 10, "--seed", seed).out
    first, again, other = (load(tmp_path / name) for name in "abc")
    assert labels_of(first) == labels_of(again) != labels_of(other)
    assert first.classes == list(CLASSES) and all(sample.simulated for sample in first.samples)
    assert {sample.split for sample in first.samples} == {"train", "val", "test"}


def test_a_label_marks_darker_pixels():
    darker = []
    for seed in range(8):
        pixels, defects = simulate_film(np.random.default_rng(seed))
        detail = pixels - cv2.blur(pixels.astype(np.float32), (21, 21))
        for defect in defects:
            inside = cv2.fillPoly(np.zeros(pixels.shape, np.uint8), [defect.outlines[0].astype(np.int32)], 1)
            darker.append(detail[inside > 0].mean() < 0)
    assert len(darker) > 20 and np.mean(darker) > 0.9
