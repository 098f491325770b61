"""Reads the size of a classifier's features off a trial run, since it changes with the input and the backbone."""

import torch

from weld_mm.errors import UserError
from weld_mm.networks.descriptions import Description, build_model, without_initial_weights


@torch.no_grad()
def with_fitted_head(description: Description, channels: int, input_size: int, origin: str) -> Description:
    if "in_channels" not in description.get("head", {}):
        return description
    body = build_model(without_initial_weights(description) | {"head": None}, origin).eval()
    try:
        features = body(torch.zeros(1, channels, input_size, input_size))[-1]
    except RuntimeError as error:
        raise UserError(f"The model in {origin} cannot take its input: {error}") from None
    return description | {"head": description["head"] | {"in_channels": features.shape[1]}}
