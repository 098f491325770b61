"""What the user says about a data set: the config's `data` section, or the same options on the command line."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

Format = Literal["coco", "yolo", "voc", "labelme", "masks", "gdxray", "w0003", "csv", "folders", "none"]
Fraction = Annotated[float, Meta(ge=0, lt=1)]


class DataOptions(Struct, frozen=True, forbid_unknown_fields=True):
    dirs: list[str] = []
    format: Format | None = None
    # Only label files whose path matches one of these patterns are read.
    labels: list[str] = []
    rename: dict[str, str] = {}
    drop: list[str] = []
    unlabelled: Literal["skip", "sound"] = "skip"
    pixel_size: Annotated[float, Meta(gt=0, le=10)] | None = None
    thickness: Annotated[float, Meta(gt=0, le=1000)] | None = None
    polarity: Literal["auto", "voids-dark", "voids-bright"] = "auto"
    films: str | None = None
    split_file: str | None = None
    # Held out of the training images, by film, where the data has no validation split.
    val_fraction: Fraction = 0.2
    split_seed: int = 0
    # The size of the built-in set, which is used when `dirs` is empty.
    simulated_films: Annotated[int, Meta(ge=5)] = 150
    simulator: Literal["plain", "realistic"] = "plain"
