"""One test over every config, and one that each family of detectors can learn."""

import json

import numpy as np
import pytest
import torch
from mmengine.dataset import pseudo_collate
from mmengine.optim import build_optim_wrapper
from mmengine.registry import DefaultScope
from mmpretrain.structures import DataSample

from tests.generated import write_spotted_films
from weld_mm.classification import TileClassifier
from weld_mm.detection import FilmDetector
from weld_mm.detection.datasets import TileDataset
from weld_mm.detection.films import PreparedFilm
from weld_mm.engine import muon, optimisation  # noqa: F401
from weld_mm.engine.config import input_kind, load_config, plain
from weld_mm.engine.models import described_model
from weld_mm.model_record import Preprocessing, Tiling
from weld_mm.networks.acceleration import accelerate, prediction_copy
from weld_mm.networks.checkpoints import Checkpoint
from weld_mm.networks.descriptions import build_model, require_registered_names
from weld_mm.radiograph.reading import radiograph_from_array
from weld_mm.zoo import zoo_configs

MODELS = [name for name, path in zoo_configs().items() if path.parent.name not in ("studies", "classical")]


def training_batch(config, side, folder):
    """One tile with a defect and one without, through the config's own pipeline where that is ours."""
    if input_kind(config) == "tile":
        pixels = torch.rand(2, config.preprocessing.channels, side, side) * 255
        return {"inputs": list(pixels), "data_samples": [DataSample().set_gt_label(label) for label in (0, 1)]}
    np.save(folder / "film.npy", np.random.default_rng(0).uniform(0, 255, (side, side, 3)).astype(np.float32))
    boxes = np.array([[10.0, 12, 30, 28]])
    films = [PreparedFilm(folder / "film.npy", (side, side), boxes[:n], np.zeros(n, int), [()] * n) for n in (1, 0)]
    pack = "PackDefectPixels" if config.model.type == "WeldDetector" else "PackDetInputs"
    tiles = TileDataset(films, ["pore"], side, 114, 0, [{"type": "RandomTile"}, {"type": pack}])
    return pseudo_collate([tiles[0], tiles[1]])


@pytest.mark.parametrize("name", MODELS)
def test_every_config_builds_steps_and_predicts(name, tmp_path):
    side = 320 if name == "ssd300_vgg16" else 64
    config = load_config(name, {"tiling.input_size": side, "tiling.overlap": 16})
    torch.manual_seed(0)
    require_registered_names(description := described_model(config), name)
    model = build_model(description, name)
    accelerate(model, config.cpu_bfloat16)
    assert all(parameter.requires_grad for parameter in model.backbone.parameters())
    first_layer = next(model.backbone.parameters())
    with DefaultScope.overwrite_default_scope(config.default_scope):
        model.init_weights()
        before, options = first_layer.clone(), plain(config.optim_wrapper)
        options.pop("accumulate_to", None)
        options["optimizer"]["lr"] /= 100  # as in the warm-up
        losses = model.train_step(training_batch(config, side, tmp_path), build_optim_wrapper(model, options))
    assert losses["loss"].isfinite() and not torch.equal(first_layer, before)
    assert all(parameter.isfinite().all() for parameter in model.parameters())
    tiles = np.random.default_rng(0).uniform(0, 255, (1, side, side, config.preprocessing.get("channels", 3)))
    fast = prediction_copy(model, config.cpu_bfloat16)
    if input_kind(config) == "tile":
        assert TileClassifier(fast, None).predict_tiles(tiles.astype(np.float32)).sum() == pytest.approx(1)
    else:
        detector = FilmDetector(fast, ["pore"] * 80, Preprocessing(), Tiling(side, overlap=16))
        calls = detector(radiograph_from_array(tiles[0, ..., 0]))
        assert calls.boxes.shape == (len(calls), 4) and np.isfinite(calls.boxes).all()


R18 = ["model.backbone.depth=18", "model.neck.out_channels=64", "optim_wrapper.optimizer.lr=0.001"]
DENSE = [*R18, "model.bbox_head.in_channels=64", "model.bbox_head.feat_channels=64"]
RPN = [*R18, "model.rpn_head.in_channels=64", "model.rpn_head.feat_channels=64"]
RPN += ["model.roi_head.bbox_roi_extractor.out_channels=64", "model.train_cfg.rpn_proposal.max_per_img=50"]
ROI = ["in_channels=64", "fc_out_channels=128"]
FAMILIES = {
    "lf_yolo_quick_320": [],
    "yolov3_mobilenetv2": [],
    "ssd300_mobilenetv2": [],
    "retinanet_r50": DENSE,
    "vfnet_r50": DENSE,
    "reppoints_r50": [*DENSE, "model.bbox_head.point_feat_channels=64"],
    "faster_rcnn_r50": [*RPN, *(f"model.roi_head.bbox_head.{option}" for option in ROI)],
    "dynamic_rcnn_r50": [*RPN, *(f"model.roi_head.bbox_head.{option}" for option in ROI)],
    "cascade_rcnn_r50": [*RPN, *(f"model.roi_head.bbox_head.{stage}.{option}" for stage in range(3) for option in ROI)],
}


@pytest.mark.slow
@pytest.mark.parametrize("name", FAMILIES)
def test_each_family_overfits_a_few_images(cli, tmp_path, name):
    data = write_spotted_films(tmp_path / "data", {"films": 32}, size=(64, 64))
    options = ["tiling.input_size=64", "tiling.overlap=16", "data.val_fraction=0", "model.backbone.init_cfg=None"]
    options += ["train_dataloader.dataset.pipeline.0.mosaic=0", *FAMILIES[name]]
    cli("train", name, "--data", data, "--work-dir", tmp_path, "--epochs", 80, "--cfg-options", *options)
    result = json.loads(cli("test", tmp_path / f"{name}.resolved.py", tmp_path / "last.pth", "--json").out)
    print(f"{name}: mAP50 {result['mAP50']:.3f}")
    assert result["mAP50"] >= 0.8
    if name.startswith("dynamic"):
        assert Checkpoint.read(tmp_path / "last.pth").content["dynamic_rcnn"]["beta"] < 1
