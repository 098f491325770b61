"""Grad-CAM++ maps, which leave no gradient on the weights and are not stretched out of nothing."""

from dataclasses import dataclass

import cv2
import numpy as np
import torch
from pytorch_grad_cam import GradCAMPlusPlus
from torch import Tensor

# A map whose values spread less than this, or than this share of its peak, holds only rounding.
_LEAST_SPREAD = 1e-4


@dataclass(frozen=True)
class Saliency:
    # (rows, columns) of the layer, from 0 to 1; all 0 if the map is empty.
    values: np.ndarray

    @classmethod
    def of(cls, raw: np.ndarray) -> "Saliency":
        raw = np.nan_to_num(raw, nan=0, posinf=0, neginf=0).clip(min=0)
        if np.ptp(raw) <= _LEAST_SPREAD * max(1, raw.max()):
            return cls(np.zeros(raw.shape, np.float32))
        return cls(((raw - raw.min()) / np.ptp(raw)).astype(np.float32))

    @property
    def is_empty(self) -> bool:
        return not self.values.any()

    def at_size(self, width: int, height: int) -> np.ndarray:
        return cv2.resize(self.values, (width, height))


def grad_cam_plus_plus(score: Tensor, activations: Tensor) -> tuple[np.ndarray, np.ndarray]:
    """For one image: the raw map of a logit, and the size of its gradient at each place."""
    (gradients,) = torch.autograd.grad(score, activations, materialize_grads=True)
    maps, slopes = (tensor.detach().float().cpu().numpy() for tensor in (activations, gradients))
    # The library's weights alone: the rest of it leaves gradients on the parameters, and stretches any map to 0..1.
    with np.errstate(divide="ignore", invalid="ignore"):
        weights = GradCAMPlusPlus.get_cam_weights(None, None, None, None, maps, slopes)
    return np.tensordot(weights[0], maps[0], 1), np.linalg.norm(slopes[0], axis=0)
