"""Lets `DetInferencer` use a model of whole films.

On its own it would cut an image to 8 bits, skip conditioning and tiling, and keep a random head, with only a
warning, wherever the checkpoint's classes differ from the config's.
"""

from collections.abc import Callable
from typing import Any

from mmdet.apis import DetInferencer
from mmengine.config import Config
from mmengine.dataset import Compose
from torch import nn


def install(film_model: Callable[[Config, str | None, str], nn.Module]) -> None:
    """`film_model` makes the model from the config, the weights' path and the device. Other configs are left alone."""
    stock_model, stock_pipeline = DetInferencer._init_model, DetInferencer._init_pipeline

    def reads_films(config: Config | None) -> bool:
        return config is not None and config.get("test_dataloader", {}).get("dataset", {}).get("type") == "FilmDataset"

    def init_model(self: Any, cfg: Config, weights: str | None, device: str = "cpu") -> nn.Module:
        return film_model(cfg, weights, device) if reads_films(cfg) else stock_model(self, cfg, weights, device)

    def init_pipeline(self: Any, cfg: Config) -> Compose:
        return Compose([lambda image: {"inputs": image}]) if reads_films(cfg) else stock_pipeline(self, cfg)

    DetInferencer._init_model, DetInferencer._init_pipeline = init_model, init_pipeline
