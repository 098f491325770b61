import pytest
import timm
import torch

from weld_mm.engine import models
from weld_mm.engine.config import load_config
from weld_mm.errors import UserError
from weld_mm.networks.descriptions import build_model
from weld_mm.networks.imagenet import load_in_order


@pytest.mark.parametrize(
    ("config", "level", "features"),
    [
        ("retinanet_r50", -1, lambda net, x: net.forward_features(x)),
        ("yolov3_mobilenetv2", -1, lambda net, x: net.blocks(net.bn1(net.conv_stem(x)))),
        ("ssd300_mobilenetv2", -1, lambda net, x: net.forward_features(x)),
        ("mobilenet_v3_imagenet_224", -1, lambda net, x: net.forward_features(x)),
        ("ssd300_vgg16", 0, lambda net, x: net.features[:23](x)),
        ("yolov3_darknet53", -1, lambda net, x: net.forward_features(x)),
    ],
)
def test_timms_weights_give_timms_features(config, level, features):
    backbone_config = load_config(config).to_dict()["model"]["backbone"]
    backbone_config["_scope_"] = load_config(config).default_scope
    name = backbone_config.pop("init_cfg")["name"]
    reference, backbone = timm.create_model(name, num_classes=0), build_model(backbone_config, config)
    pairs = [
        [module for module in net.modules() if isinstance(module, torch.nn.BatchNorm2d)]
        for net in (reference, backbone)
    ]
    for theirs, ours in zip(*pairs, strict=False):
        theirs.weight.data.uniform_(0.5, 1)
        theirs.eps = ours.eps
    load_in_order(backbone, reference.state_dict(), name)
    backbone.eval()
    images = torch.randn(1, 3, 64, 64)
    torch.testing.assert_close(backbone(images)[level], features(reference.eval(), images), rtol=1e-3, atol=1e-4)


def test_weights_of_another_depth_are_refused():
    backbone = build_model({"type": "ResNet", "depth": 18}, "a test")
    with pytest.raises(UserError, match="do not fit"):
        load_in_order(backbone, timm.create_model("resnet34").state_dict(), "resnet34")


def test_weights_out_of_reach_are_reported_and_not_claimed(monkeypatch):
    monkeypatch.setattr(models, "fetch_imagenet_weights", lambda name: None)
    start = models.fresh_start(load_config("retinanet_r50").to_dict()["model"])
    assert start.pretrained is None and "resnet50.a1_in1k cannot be had" in start.warning
