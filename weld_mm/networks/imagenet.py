"""timm's ImageNet weights, for backbones that have the same layers under other names."""

from collections.abc import Mapping

from torch import Tensor, nn

from weld_mm.errors import UserError


def fetch_imagenet_weights(name: str) -> dict[str, Tensor] | None:
    """From the Hugging Face cache or hub, in the order of the layers. None if they cannot be had."""
    import timm

    if not timm.is_model(name):
        raise UserError(f"timm has no model {name!r} (model.backbone.init_cfg.name).")
    try:
        return timm.create_model(name, pretrained=True, num_classes=0).state_dict()
    except Exception:  # the hub's client raises a different one for each way of being out of reach
        return None


def load_in_order(backbone: nn.Module, weights: Mapping[str, Tensor], name: str) -> None:
    """Pairs tensors by position, and requires equal shapes. Either side may go on past the other's last layer."""
    # A classifier's own last layers are not part of any backbone.
    features = [tensor for key, tensor in weights.items() if not key.startswith(("pre_logits.", "head."))]
    state = backbone.state_dict()
    for (key, own), tensor in zip(list(state.items()), features, strict=False):
        if own.shape != tensor.shape:
            raise UserError(
                f"The ImageNet weights {name} do not fit the backbone, at {key}. "
                "Name others in model.backbone.init_cfg, or set that to None."
            )
        state[key] = tensor
    backbone.load_state_dict(state)
