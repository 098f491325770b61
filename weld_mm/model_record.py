"""What a checkpoint says about itself: versioned plain data, with no code in it."""

from typing import Annotated, Any, Literal, TypeVar

import msgspec
from msgspec import Meta, Struct

from weld_mm.errors import UserError

RECORD_VERSION, RECORD_KEY = 2, "weld_mm_record"
SOUND = "sound"  # the class of a tile without a defect
UNVALIDATED_THRESHOLD = 0.25  # for a model that has none of its own
Side = Annotated[int, Meta(ge=32, le=4096)]
Positive = Annotated[float, Meta(gt=0)]
Parsed = TypeVar("Parsed")


class Preprocessing(Struct, frozen=True, forbid_unknown_fields=True):
    """How a radiograph becomes the network's input."""

    # "film": stretched between the whole image's own robust levels.
    # "stock": not by us at all, but by the MMDetection pipeline in the config, as for COCO.
    # "tile": a ready-cut tile's own levels, from black to `full_scale`.
    levels: Literal["film", "stock", "tile"] = "film"
    conditioning: Literal["none", "flatten", "local_grain"] = "none"
    # A film whose pixel size is known, and outside this range of millimetres, is resampled towards it.
    pixel_size_range: tuple[Positive, Positive] | None = None
    pad_value: float = 114.0
    # For tiles: how many copies of the grey channel, and white in the training tiles that had more than 8 bits.
    channels: Literal[1, 3] = 3
    full_scale: Positive | None = None


class Tiling(Struct, frozen=True, forbid_unknown_fields=True):
    """How a film is cut up for the network."""

    input_size: Side = 320
    # The tile at inference, where it differs from the training crop.
    window: Side | None = None
    overlap: Annotated[int, Meta(ge=16)] = 64
    # An image whose long side is within this factor of `input_size` is resized to it, not tiled.
    resize_within: Annotated[float, Meta(ge=1)] = 1.5

    def __post_init__(self) -> None:
        if self.overlap > self.tile_size // 2:
            raise ValueError(f"overlap must be at most half of the {self.tile_size} px window")

    @property
    def tile_size(self) -> int:
        return self.window or self.input_size


class ThresholdGoal(Struct, frozen=True, forbid_unknown_fields=True):
    """Lower the threshold until `recall` is reached, but never past `false_calls_per_film`."""

    recall: Annotated[float, Meta(gt=0, le=1)] | None = None
    false_calls_per_film: Annotated[float, Meta(ge=0)] | None = None

    def __post_init__(self) -> None:
        if self.recall is None and self.false_calls_per_film is None:
            raise ValueError("give recall, false_calls_per_film or both")


class Counts(Struct, frozen=True):
    defects: int
    found: int
    false_calls: int


class Threshold(Struct, frozen=True):
    """The score from which a call counts, and what that gave on the validation images."""

    score: float
    # None for a classifier, whose tile counts as a defect once it is more likely than not to have one.
    goal: ThresholdGoal | None
    films: int
    total: Counts
    by_class: dict[str, Counts]


class DataSummary(Struct, frozen=True):
    images: int
    simulated_images: int
    # By class: a detector's boxes, or a classifier's tiles.
    defects: dict[str, int]
    # Digests of the pixels, by which a later test knows an image that the model has seen.
    digests: list[str]


class ModelRecord(Struct, frozen=True, kw_only=True):
    version: int = RECORD_VERSION
    task: Literal["detection", "classification"] = "detection"
    name: str
    model: dict[str, Any]
    classes: Annotated[list[str], Meta(min_length=1)]
    preprocessing: Preprocessing
    tiling: Tiling
    pixel_size_mm: float | None = None
    # Where the backbone's first weights came from, unless they were random.
    pretrained: str | None = None
    threshold: Threshold | None = None
    # The config's `data` section, from which the same data can be read again.
    data: dict[str, Any]
    trained_on: DataSummary
    validated_on: DataSummary | None = None
    # Validation images that share a film or their pixels with a training image.
    leaking_validation_images: int = 0
    # The training images of the checkpoints that this one was fine-tuned from.
    inherited_digests: list[str] = []

    @property
    def seen_digests(self) -> set[str]:
        return {*self.trained_on.digests, *self.inherited_digests}

    @property
    def defect_classes(self) -> list[str]:
        return [name for name in self.classes if name != SOUND]

    @property
    def validated_classes(self) -> list[str]:
        """Those of which it has found defects on real films that were not related to its training films."""
        if (
            not (self.threshold and self.validated_on)
            or self.validated_on.simulated_images
            or self.leaking_validation_images
        ):
            return []
        return [name for name, counts in self.threshold.by_class.items() if counts.found and name in self.classes]

    @property
    def threshold_score(self) -> float:
        return self.threshold.score if self.threshold else UNVALIDATED_THRESHOLD

    def to_plain(self) -> dict[str, Any]:
        return msgspec.to_builtins(self)

    @classmethod
    def from_plain(cls, plain: Any, origin: str) -> "ModelRecord":
        version = plain.get("version") if isinstance(plain, dict) else None
        if isinstance(version, int) and version > RECORD_VERSION:
            raise UserError(f"{origin} was written by a newer weld_mm (record version {version}). Upgrade weld_mm.")
        return parse(plain, cls, f"The model record in {origin}")


def parse(plain: Any, kind: type[Parsed], origin: str) -> Parsed:
    """Checks plain data against one of our record types."""
    try:
        return msgspec.convert(plain, kind)
    except msgspec.ValidationError as error:
        raise UserError(f"{origin} is not valid: {error}") from None
