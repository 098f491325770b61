"""Chooses the images that a run trains on, validates on or tests."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from statistics import median
from typing import Any

import msgspec

from weld_mm.data.kinship import Kinship, examine
from weld_mm.data.loading import load_dataset
from weld_mm.data.options import DataOptions
from weld_mm.data.records import Dataset, Sample, defect_counts
from weld_mm.data.simulated_set import SetKind, write_simulated_set
from weld_mm.data.splitting import apply_stated_splits, hold_out_validation
from weld_mm.data.tile_classes import class_counts, has_known_film, keep_tiles_of_one_class
from weld_mm.errors import UserError
from weld_mm.model_record import DataSummary, ModelRecord, parse
from weld_mm.radiograph.reading import read_radiograph
from weld_mm.radiograph.tile_pixels import full_scale_of

_TILES_FOR_FULL_SCALE = 200


def data_options(stated: Mapping[str, Any], given: Mapping[str, Any]) -> DataOptions:
    """The options `given` on the command line, over those `stated` in a config or a record."""
    return parse({**stated, **given}, DataOptions, "A data option")


def recorded_options(options: DataOptions) -> dict[str, Any]:
    """With full paths, so that `test` finds the data from any folder."""
    paths = {key: str(Path(path).resolve()) for key in ("films", "split_file") if (path := getattr(options, key))}
    return msgspec.to_builtins(options) | paths | {"dirs": [str(Path(name).resolve()) for name in options.dirs]}


def simulated_folder(work_dir: Path, films: int, kind: SetKind) -> Path:
    """Written on first use."""
    folder = work_dir / ("_".join(["simulated", *[kind] * (kind != "plain"), str(films)]))
    if not folder.is_dir():
        write_simulated_set(folder, films, kind)
    return folder


@dataclass
class RunData:
    """`notes` tell the user what was used and what was left out; `warnings` why a score may mislead."""

    dataset: Dataset
    kinship: Kinship
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    # Whether each image has one class, for a classifier.
    as_tiles: bool = False
    # A study fixes a classifier's classes, since a fold or a few shots may lack one.
    classes: Sequence[str] = ()

    @classmethod
    def read(cls, options: DataOptions, work_dir: Path, as_tiles: bool = False) -> "RunData":
        notes = []
        if not options.dirs:
            folder = simulated_folder(work_dir, options.simulated_films, "tiles" if as_tiles else options.simulator)
            options = msgspec.structs.replace(options, dirs=[str(folder)])
            notes.append("No data was given, so this is the built-in SIMULATED set. It says nothing about real films.")
        dataset = load_dataset(options)
        (keep_tiles_of_one_class if as_tiles else Dataset.require_boxes)(dataset)
        kinship = examine(dataset)
        dataset.findings.refuse_faults()
        apply_stated_splits(dataset, kinship, options)
        polarities = Counter(each.polarity for each in kinship.prints)
        notes.append("Polarity: " + ", ".join(f"{count} {name}" for name, count in polarities.items()))
        return cls(dataset, kinship, notes + dataset.findings.describe(), as_tiles=as_tiles)

    def indices(self, split: str | None) -> list[int]:
        return [index for index, sample in enumerate(self.dataset.samples) if sample.split == split]

    def samples(self, indices: list[int]) -> list[Sample]:
        return [self.dataset.samples[index] for index in indices]

    def summary(self, indices: list[int]) -> DataSummary:
        samples = self.samples(indices)
        digests = sorted(self.kinship.prints[index].digest for index in indices)
        counts = (class_counts if self.as_tiles else defect_counts)(samples)
        return DataSummary(len(samples), sum(sample.simulated for sample in samples), counts, digests)

    def with_splits(self, splits: Mapping[int, str]) -> "RunData":
        """A copy in which only those images have a split."""
        samples = [replace(sample, split=splits.get(index)) for index, sample in enumerate(self.dataset.samples)]
        return replace(self, dataset=replace(self.dataset, samples=samples), notes=[], warnings=[])

    def seen(self, digests: set[str]) -> set[int]:
        """The images with those digests, their copies, and the other tiles and films of their films and welds."""
        return self.kinship.related_to({i for i, each in enumerate(self.kinship.prints) if each.digest in digests})

    def pixel_size(self, indices: list[int]) -> float | None:
        sizes = [sample.pixel_size for sample in self.samples(indices)]
        return median((size.x + size.y) / 2 for size in sizes if size) if all(sizes) else None

    def full_scale(self, indices: list[int]) -> float | None:
        spread = self.samples(indices[:: len(indices) // _TILES_FOR_FULL_SCALE + 1])
        return full_scale_of(read_radiograph(sample.source).pixels for sample in spread)

    def section(self, options: DataOptions) -> dict[str, Any]:
        """A config's `data` section that reads these images again, even if they are the simulated ones."""
        return recorded_options(msgspec.structs.replace(options, dirs=options.dirs or [self.dataset.name]))

    def warn_of_leak(self, indices: list[int], digests: set[str]) -> int:
        leaking = sorted(self.seen(digests).intersection(indices))
        if leaking:
            self.warnings.append(
                f"LEAK: {len(leaking)} of the {len(indices)} scored images, such as {self.samples(leaking)[0].source}, "
                "were trained on, or share their pixels, film or weld with an image that was. The score is too high. "
                "`weld-mm data split` makes a clean split."
            )
        elif self.as_tiles and (unknown := self.of_unknown_film(indices)):
            self.warnings.append(
                f"POSSIBLY LEAKING: {unknown} of the {len(indices)} scored tiles do not say which film they are from, "
                "so other tiles of their film may have been trained on."
            )
        return len(leaking)

    def of_unknown_film(self, indices: list[int]) -> int:
        return sum(not has_known_film(sample) for sample in self.samples(indices))


def training_data(options: DataOptions, work_dir: Path, as_tiles: bool = False) -> RunData:
    data = RunData.read(options, work_dir, as_tiles)
    had_validation = bool(data.indices("val"))
    hold_out_validation(data.dataset, data.kinship, options)
    if not defect_counts(data.samples(data.indices("train"))):
        raise UserError(f"{data.dataset.name} has no labelled defect to train on.")
    if as_tiles and len(classes := class_counts(data.samples(data.indices("train")))) < 2:
        raise UserError(f"The training tiles of {data.dataset.name} are all {min(classes)}; two classes are needed.")
    if not data.indices("val"):
        data.warnings.append("No image is left for validation, so the model gets no score and no threshold.")
    elif not had_validation:
        data.notes.append("The data has no validation split, so whole films were held out (data.val_fraction).")
    return data


def images_to_test(data: RunData, record: ModelRecord, split: str | None) -> tuple[str, list[int]]:
    """The split asked for; else the test split; else the validation split; else what the model has not seen."""
    everything = list(range(len(data.dataset.samples)))
    if split == "all":
        return split, everything
    for name in [split] if split else ["test", "val"]:
        if indices := data.indices(name):
            return name, indices
    if split:
        raise UserError(f"{data.dataset.name} has no {split} split (--split).")
    seen = data.seen(record.seen_digests)
    if unseen := [index for index in everything if index not in seen]:
        if seen:
            data.notes.append(f"Left out {len(seen)} images that the model was trained on (--split all scores them).")
        return "unseen", unseen
    return "all", everything
