import numpy as np
import pytest
import torch
from mmdet.structures import DetDataSample
from mmengine.structures import InstanceData
from torch import nn
from torch.utils.flop_counter import FlopCounterMode

from weld_mm.detection import EFE, RMF, FilmDetector, LFYOLOHead
from weld_mm.detection.anchors import coverage, refit
from weld_mm.detection.assignment import AnchorRatioAssigner
from weld_mm.detection.blocks import cbl
from weld_mm.detection.head import YOLOV3_ANCHORS
from weld_mm.engine.config import load_config
from weld_mm.engine.models import described_model
from weld_mm.networks.acceleration import accelerate
from weld_mm.networks.checkpoints import Checkpoint
from weld_mm.networks.descriptions import build_model
from weld_mm.networks.folding import fold
from weld_mm.radiograph.geometry import box_iou
from weld_mm.radiograph.reading import read_radiographs


def model_of(name, **overrides):
    torch.manual_seed(0)
    return build_model(described_model(load_config(name, overrides)), name)


def batch_with(*boxes_of_images):
    samples = [DetDataSample(metainfo={"img_shape": (320, 320)}) for _ in boxes_of_images]
    for sample, boxes in zip(samples, boxes_of_images, strict=True):
        boxes = torch.tensor(boxes, dtype=torch.float32).reshape(-1, 4)
        sample.gt_instances = InstanceData(bboxes=boxes, labels=torch.zeros(len(boxes), dtype=torch.long))
    return torch.randn(len(samples), 3, 320, 320), samples


def test_table_one():
    residual = nn.Sequential(cbl(128, 256, 3), cbl(256, 128), cbl(128, 256, 3))
    for block, params, macs in ((EFE(128, 256), 0.2, 9.1), (residual, 0.6, 27.0)):
        with FlopCounterMode(display=False) as counter:
            block.to("meta")(torch.zeros(1, 128, 208, 208, device="meta"))
        assert round(sum(p.numel() for p in block.parameters()) / 1e6, 1) == params
        assert counter.get_total_flops() / 2e9 == pytest.approx(macs, rel=0.02)


def test_rmf_pools_with_the_papers_windows():
    x = torch.randn(1, 8, 15, 15)
    expected = torch.cat([x, *(nn.functional.max_pool2d(x, size, 1, size // 2) for size in (5, 9, 13))], dim=1)
    assert torch.equal(RMF(8, dilations=())(x), expected)
    assert RMF(8)(x).shape[1] == RMF(8).out_channels == 6 * 8


@pytest.mark.parametrize(
    "name", ["lf_yolo_x0.75_320", "efe_no_stm", "efe_no_ghost", "yolov3_mobilenetv2", "retinanet_r50"]
)
def test_folding_changes_neither_the_output_nor_the_original(name):
    model = model_of(name).double().eval()
    for module in model.modules():
        if isinstance(module, nn.BatchNorm2d):
            for tensor in (module.running_mean, module.bias.data):
                tensor.normal_(0, 0.2)
            module.running_var.uniform_(0.5, 2)
    before = {key: tensor.clone() for key, tensor in model.state_dict().items()}
    folded, images = fold(model), torch.randn(1, 3, 64, 64, dtype=torch.float64)
    assert not any(isinstance(module, nn.BatchNorm2d) for module in folded.modules())
    torch.testing.assert_close(folded.extract_feat(images), model.extract_feat(images))
    torch.testing.assert_close(dict(model.state_dict()), before, rtol=0, atol=0)


def test_the_fast_training_path_has_the_same_gradients():
    images, samples = batch_with([[10, 10, 40, 30]], [])
    gradients = []
    for is_fast in (False, True):
        model = model_of("lf_yolo_quick_320").double()
        if is_fast:
            accelerate(model, allow_bfloat16=False)
        sum(model(images[..., :64, :64].double(), samples, mode="loss").values()).backward()
        gradients.append(model.backbone.stem.conv.weight.grad)
    torch.testing.assert_close(*gradients, rtol=1e-3, atol=1e-4)


def test_fast_prediction_agrees_with_the_plain_module(trained, films):
    checkpoint = Checkpoint.read(trained)
    record, compared = checkpoint.record, 0
    plain = FilmDetector(checkpoint.build(), record.classes, record.preprocessing, record.tiling)
    fast = FilmDetector.load(trained)
    for path in films.glob("test/*.png"):
        (radiograph,) = read_radiographs(path)
        expected, found = plain(radiograph), fast(radiograph)
        expected = expected[expected.scores > 0.3]
        iou = box_iou(expected.boxes, found.boxes)
        assert (iou.max(axis=1) > 0.9).all()
        np.testing.assert_allclose(found.scores[iou.argmax(axis=1)], expected.scores, atol=0.02)
        compared += len(expected)
    assert compared >= 5


@pytest.mark.parametrize("neighbours", [False, True])
def test_tiny_and_slender_boxes_get_a_positive(neighbours):
    boxes = torch.tensor([[0, 0, 3, 3], [10, 100, 310, 106], [317, 20, 320, 170], [318, 318, 320, 320.0]])
    levels = AnchorRatioAssigner(4, neighbours).assign(
        boxes, torch.tensor(YOLOV3_ANCHORS), (8, 16, 32), [(40, 40), (20, 20), (10, 10)]
    )
    assert set(torch.cat([level.box for level in levels]).tolist()) == {0, 1, 2, 3}


def test_neighbours_are_the_two_nearest_cells():
    (level,) = AnchorRatioAssigner(3, True).assign(
        torch.tensor([[13, 26, 21, 34.0]]), torch.tensor([[[8.0, 8]]]), [8], [(9, 9)]
    )
    assert sorted(level.cell.tolist()) == [[1, 3], [2, 3], [2, 4]]


@pytest.mark.parametrize("name", ["lf_yolo_x0.5_320", "lf_yolo_quick_320"])
def test_a_batch_of_sound_images_has_a_finite_loss(name):
    losses = model_of(name)(*batch_with([], []), mode="loss")
    assert 0 < losses["loss_obj"] < 100 and losses["loss_box"] == losses["loss_cls"] == 0


@pytest.mark.parametrize("box_loss", ["iou", "ciou"])
def test_the_released_loss_by_hand(box_loss):
    head = LFYOLOHead(2, 4, anchors=[[(8, 8)], [(99, 99)], [(199, 199)]], box_loss=box_loss)
    maps = [torch.zeros(1, side, side, 1, 7) for side in (8, 4, 2)]
    # At logits of 0 the anchor lies on its cell, (8, 8, 16, 16), and covers half of this concentric box.
    truth = InstanceData(bboxes=torch.tensor([[4.0, 8, 20, 16]]), labels=torch.tensor([1]))
    losses = {name: float(value) / 64 for name, value in head.loss_by_feat(maps, [truth], [{}]).items()}
    shape = 4 / np.pi**2 * (np.arctan(2) - np.arctan(1)) ** 2
    assert losses == pytest.approx(
        {
            "loss_box": 0.05 * (0.5 + (shape**2 / (0.5 + shape) if box_loss == "ciou" else 0)),
            "loss_obj": (64 / 640) ** 2 * 5.4 * np.log(2),
            "loss_cls": 0.5 * 2 / 80 * np.log(2),
        },
        rel=1e-4,
    )


def test_refitted_anchors_cover_cracks():
    sizes, anchors = torch.tensor([[300.0, 4], [3, 3], [200, 6], [5, 150]]), torch.tensor(YOLOV3_ANCHORS).float()
    assert coverage(sizes, anchors, 4) < 0.5 and coverage(sizes, refit(sizes, anchors), 4) == 1


def test_a_broken_network_is_an_error_and_not_a_sound_film():
    head = LFYOLOHead(1, 4)
    with pytest.raises(FloatingPointError):
        head.predict_by_feat([torch.full((1, 2, 2, 3, 6), torch.nan)] * 3, [{"img_shape": (16, 16)}])
