"""Splits a data set by family, so that no copy, film or weld lies on two sides."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from weld_mm.data.kinship import Kinship
from weld_mm.data.options import DataOptions
from weld_mm.data.records import SPLITS, Dataset, Sample
from weld_mm.data.split_files import SPLIT_FILE_NAME, SPLIT_FILE_VERSION, Placement, SplitFile
from weld_mm.data.vocabulary import SOUND


def assign_splits(
    samples: Sequence[Sample], kinship: Kinship, fixed: Sequence[str | None], fractions: dict[str, float], seed: int
) -> list[str]:
    """A split for each sample. A family with a `fixed` member follows it, to the most held-out side if they differ."""
    # The kinship may go on to unlabelled images, which have no split.
    families = [own for family in kinship.families.lists() if (own := [i for i in family if i < len(samples)])]
    strata = sorted({name for sample in samples for name in _strata(sample)})
    sizes = np.zeros((len(families), len(strata)))
    for row, members in zip(sizes, families, strict=True):
        for index in members:
            row[[strata.index(name) for name in _strata(samples[index])]] += 1
    shares = sizes / sizes.sum(axis=0)
    wanted = np.array([fractions.get(split, 0) for split in SPLITS])
    lacking = np.repeat(wanted[:, None], len(strata), axis=1)

    placed = [max((SPLITS.index(str(fixed[i])) for i in family if fixed[i]), default=-1) for family in families]
    for side, share in zip(placed, shares, strict=True):
        if side >= 0:
            lacking[side] -= share

    def lot(family: int) -> bytes:
        digest = min(kinship.prints[index].digest for index in families[family])
        return hashlib.sha256(f"{seed} {digest}".encode()).digest()

    # Rare classes are placed first, while every side still has room.
    families_with = (sizes > 0).sum(axis=0)
    new = [family for family, side in enumerate(placed) if side < 0]
    new.sort(key=lambda family: (families_with[sizes[family] > 0].min(), lot(family)))
    for family in new:
        placed[family] = int(np.where(wanted > 0, lacking @ shares[family], -np.inf).argmax())
        lacking[placed[family]] -= shares[family]

    # With few films a side may be left empty. It takes the film that training needs least, with defects if possible.
    has_defects = sizes[:, [name != SOUND for name in strata]].sum(axis=1) > 0
    for side in (1, 2):
        spare = [family for family in new if placed[family] == 0]
        if wanted[side] > 0 and side not in placed and spare and placed.count(0) > 1:
            can_spare_defects = sum(has_defects[family] for family, at in enumerate(placed) if at == 0) > 1
            placed[min(spare, key=lambda f: (has_defects[f] != can_spare_defects, shares[f].max()))] = side

    splits = [""] * len(samples)
    for members, side in zip(families, placed, strict=True):
        for index in members:
            splits[index] = SPLITS[side]
    return splits


def _strata(sample: Sample) -> set[str]:
    return {defect.name for defect in sample.defects} or {SOUND}


def extend_split_file(dataset: Dataset, kinship: Kinship, earlier: SplitFile) -> tuple[list[str], SplitFile]:
    """Places the images that `earlier` does not know, and keeps its word on the others, present or not."""
    side_of: dict[str, str] = {}
    for placement in sorted(earlier.images, key=lambda placement: SPLITS.index(placement.split)):
        side_of |= dict.fromkeys((f"file {placement.file}", placement.digest, *placement.origins), placement.split)
    names = [relative_name(sample, dataset.roots) for sample in dataset.samples]
    digests = [each.digest for each in kinship.prints[: len(names)]]
    origins = [_origins(sample) for sample in dataset.samples]
    fixed = [
        max((side_of[key] for key in (f"file {name}", digest, *own) if key in side_of), key=SPLITS.index, default=None)
        for name, digest, own in zip(names, digests, origins, strict=True)
    ]
    splits = assign_splits(dataset.samples, kinship, fixed, earlier.fractions, earlier.seed)
    current = [Placement(*fields) for fields in zip(names, digests, splits, origins, strict=True)]  # type: ignore[arg-type]
    present = set(digests)
    gone = [placement for placement in earlier.images if placement.digest not in present]
    return splits, SplitFile(SPLIT_FILE_VERSION, earlier.seed, earlier.fractions, current + gone)


def _origins(sample: Sample) -> list[str]:
    named = {"film": sample.film, "weld": sample.source.facts.weld}
    return [f"{kind} {name.casefold()}" for kind, name in named.items() if name]


def relative_name(sample: Sample, roots: Sequence[Path], with_frame: bool = True) -> str:
    source = sample.source if with_frame else replace(sample.source, frame=None)
    root = next(root for root in roots if source.path.is_relative_to(root))
    return str(replace(source, path=source.path.relative_to(root))).replace("\\", "/")


def find_split_file(dataset: Dataset, options: DataOptions) -> SplitFile | None:
    """The file given or else, merged, those that lie in the data's folders."""
    if options.split_file:
        return SplitFile.read(Path(options.split_file))
    found = [SplitFile.read(root / SPLIT_FILE_NAME) for root in dataset.roots if (root / SPLIT_FILE_NAME).is_file()]
    if not found:
        return None
    return SplitFile(found[0].version, found[0].seed, found[0].fractions, [p for each in found for p in each.images])


def apply_stated_splits(dataset: Dataset, kinship: Kinship, options: DataOptions) -> None:
    """Lets a split file, if there is one, overrule the splits that the folders and label files give."""
    if dataset.samples and (split_file := find_split_file(dataset, options)):
        set_splits(dataset, extend_split_file(dataset, kinship, split_file)[0])


def hold_out_validation(dataset: Dataset, kinship: Kinship, options: DataOptions) -> None:
    """Images of no split are for training. If none is for validation, some films are taken from those."""
    stated = [sample.split for sample in dataset.samples]
    if "val" in stated or not options.val_fraction:
        set_splits(dataset, [split or "train" for split in stated])
        return
    fractions = {"train": 1 - options.val_fraction, "val": options.val_fraction}
    held_out = [split if split == "test" else None for split in stated]
    drawn = assign_splits(dataset.samples, kinship, held_out, fractions, options.split_seed)
    # The user's own test split stays as it is, even where it leaks; the leak is reported.
    set_splits(
        dataset, [held or ("val" if new == "val" else "train") for held, new in zip(held_out, drawn, strict=True)]
    )


def set_splits(dataset: Dataset, splits: Sequence[str]) -> None:
    dataset.samples = [replace(sample, split=split) for sample, split in zip(dataset.samples, splits, strict=True)]
