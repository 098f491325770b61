"""ROAD beside the grad-cam library's, and how often a map's peak lies on the defect, on new simulated tiles.

Usage: python benchmarks/explanations.py CHECKPOINT…, of classifiers. The first was trained on the simulated tiles.
"""

import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import torch
from common import print_machine, print_ratios, side_by_side
from pytorch_grad_cam.metrics import road as library
from pytorch_grad_cam.utils.model_targets import ClassifierOutputSoftmaxTarget

from weld_mm.classification.predictor import network_input
from weld_mm.data.loading import load_dataset
from weld_mm.data.options import DataOptions
from weld_mm.data.records import Sample
from weld_mm.data.simulated_set import write_simulated_set
from weld_mm.engine.hardware import tune_process
from weld_mm.explain import ClassifierExplainer
from weld_mm.explain.road import PERCENTILES
from weld_mm.networks.checkpoints import Checkpoint
from weld_mm.networks.descriptions import build_model
from weld_mm.radiograph.reading import read_radiograph

MARGIN = 16  # px, half of the coarsest map's cell


def near_defects(sample: Sample) -> np.ndarray:
    mask = np.zeros((sample.header.height, sample.header.width), bool)
    for x1, y1, x2, y2 in (sample.boxes + MARGIN * np.array([-1, -1, 1, 1])).clip(min=0).astype(int):
        mask[y1:y2, x1:x2] = True
    return mask


def share_on_defect(explainer: ClassifierExplainer, samples: list[Sample]) -> str:
    hits = []
    for sample in samples:
        saliency, mask = explainer(read_radiograph(sample.source)).saliency, near_defects(sample)
        hits.append(not saliency.is_empty and mask.ravel()[saliency.at_size(*mask.shape[::-1]).argmax()])
    return f"{np.mean(hits):.0%}"


def compare_road(path: str, samples: list[Sample]) -> None:
    explainer, plain, rng = ClassifierExplainer.load(path), Checkpoint.read(path).build(), np.random.default_rng(0)
    library.NoisyLinearImputer.__init__.__defaults__ = (0, None)  # no noise
    cases, scores = [], {}
    for sample in samples:
        explanation = explainer(read_radiograph(sample.source))
        side = len(explanation.tile)
        cases.append((explanation, explanation.saliency.at_size(side, side) + 1e-6 * rng.random((side, side))))

    def theirs(explanation, saliency):
        target = ClassifierOutputSoftmaxTarget(explainer.record.classes.index(explanation.predicted))
        images = network_input(plain, explanation.tile[None]).contiguous()
        return library.ROADCombined(list(PERCENTILES))(images, saliency[None], [target], plain)[0]

    def score_all(name, road):
        scores[name] = np.array([road(*case) for case in cases])

    roads = {"library": theirs, "ours": partial(explainer.road_of_map, rng=rng, noise=0)}
    seconds = side_by_side({name: partial(score_all, name, road) for name, road in roads.items()}, 1)
    print_ratios(f"ROAD of one map, {explainer.record.name}", seconds, len(cases))
    print(f"  They differ by at most {np.abs(scores['ours'] - scores['library']).max():.1e}.")


if __name__ == "__main__":
    print_machine()
    tune_process()
    with tempfile.TemporaryDirectory() as folder:
        write_simulated_set(Path(folder, "tiles"), 60, "tiles", seed=1)
        tiles = [each for each in load_dataset(DataOptions(dirs=[f"{folder}/tiles"])).samples if each.defects]
        trained = ClassifierExplainer.load(sys.argv[1])
        chance = np.mean(list(map(near_defects, tiles)))
        print(f"{len(tiles)} tiles. Within {MARGIN} px of a defect's box: {chance:.0%} of the pixels,")
        print(f"  the trained model's peak {share_on_defect(trained, tiles)}, and with random weights:", end="")
        for seed in range(3):
            torch.manual_seed(seed)
            untrained = build_model(trained.record.model, "the record")
            # In training mode BN takes on the tiles' statistics, without which no signal reaches the last layer.
            with torch.no_grad():
                batch = np.array([trained(read_radiograph(tile.source)).tile for tile in tiles[:16]])
                for _ in range(20):
                    untrained(network_input(untrained, batch))
            print("", share_on_defect(ClassifierExplainer(untrained, trained.record), tiles), end="")
        print()
        for path in sys.argv[1:]:
            compare_road(path, tiles[:3])
