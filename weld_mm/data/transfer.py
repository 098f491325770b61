"""Another data set as a target for a trained classifier: the films that the two share, and the shots."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from weld_mm.data.kinship import Kinship
from weld_mm.data.records import Dataset
from weld_mm.data.tile_classes import class_counts, has_known_film, tile_class
from weld_mm.data.vocabulary import find_class
from weld_mm.errors import UserError

_LEAST_TARGET_FILMS = 2  # of a class: one for the shots, and one to score
_LEAST_SOURCE_FILMS = 3


@dataclass
class Target:
    # Indices into the target's samples. Each film's go to one side; under the paper's protocol each tile is a film.
    films: list[list[int]]
    labels: dict[int, str]
    by_film: bool
    left_out_of_source: set[int] = field(default_factory=set)
    notes: list[str] = field(default_factory=list)
    leak_remark: str | None = None


def match_films(source: Dataset, source_kin: Kinship, other: Dataset, other_kin: Kinship, by_film: bool) -> Target:
    """A shared film is dropped from the target, unless a class there needs it and the source can spare it."""
    classes, start = list(class_counts(source.samples)), len(source.samples)
    labels = {i: name for i, s in enumerate(other.samples) if find_class(name := tile_class(s), classes) is not None}
    if not labels:
        raise UserError(f"{other.name} has none of the classes {', '.join(classes)}.")
    everything = source.samples + other.samples
    families = Kinship.of(everything, source_kin.prints + other_kin.prints).families.lists()
    films = [([i for i in each if i < start], [i - start for i in each if i - start in labels]) for each in families]
    shared = [film for film in films if all(film)]
    notes = [f"Scored on the classes that the sets share: {', '.join(sorted(set(labels.values())))}."]

    def named(dropped: list[tuple[list[int], list[int]]]) -> str:
        samples = [other.samples[there[0]] for _, there in dropped]
        return ", ".join(sorted(sample.film or sample.source.stem for sample in samples)) or "none"

    if by_film:
        spared = _films_to_spare(source, labels, films)
        dropped = [film for film in shared if film not in spared]
        kept = [there for here, there in films if there and (not here or (here, there) in spared)]
        if not kept:
            raise UserError(f"Every film of {other.name} is needed for training too, so none is left to score.")
        target = Target(kept, labels, by_film, {index for here, _ in spared for index in here}, notes)
        notes.append(
            f"Films that the sets share: {len(shared)}. Dropped from the target: {named(dropped)}. "
            f"Dropped from training: {named(spared)}. No scored film gave a shot."
        )
    else:
        target = Target([[index] for index in labels], labels, by_film, notes=notes, leak_remark="leaking split")
        notes.append(
            f"LEAK: shots are drawn tile by tile, and {sum(len(there) for _, there in shared)} of the {len(labels)} "
            f"tiles are from films of the training data: {named(shared)}."
        )
    if unknown := sum(not has_known_film(sample) for sample in everything):
        target.leak_remark = target.leak_remark or "possibly leaking"
        notes.append(f"POSSIBLY LEAKING: {unknown} tiles of the two sets do not say which film they are from.")
    return target


def _films_to_spare(
    source: Dataset, labels: dict[int, str], films: list[tuple[list[int], list[int]]]
) -> list[tuple[list[int], list[int]]]:
    def source_classes(indices: list[int]) -> set[str]:
        return {tile_class(source.samples[index]) for index in indices}

    in_source = Counter(name for here, _ in films for name in source_classes(here))
    in_target = Counter(name for here, there in films if not here for name in {labels[index] for index in there})
    spared = []
    for here, there in sorted((film for film in films if all(film)), key=lambda film: len(film[0])):
        given, taken = {labels[index] for index in there}, source_classes(here)
        is_needed = min(in_target[name] for name in given) < _LEAST_TARGET_FILMS
        if is_needed and min(in_source[name] for name in taken) > _LEAST_SOURCE_FILMS:
            spared.append((here, there))
            in_target.update(given)
            in_source.subtract(taken)
    return spared


def draw_shots(target: Target, counts: Sequence[int], seed: int) -> dict[int, dict[int, str]]:
    """For each number of shots, which tiles are "train" and which "test". Fewer shots are a part of more."""
    rng, most = np.random.default_rng(seed), max(counts)
    films = [target.films[place] for place in rng.permutation(len(target.films))]
    films_left = Counter(name for film in films for name in {target.labels[index] for index in film})
    offered: dict[str, list[int]] = defaultdict(list)
    for film in films:
        names = {target.labels[index] for index in film}
        # A class keeps its last film for scoring.
        if any(len(offered[name]) < most for name in names) and min(films_left[name] for name in names) > 1:
            films_left.subtract(names)
            for index in rng.permutation(film).tolist():
                offered[target.labels[index]].append(index)
    splits = {}
    for count in counts:
        shots = [index for indices in offered.values() for index in indices[:count]]
        # By film, every number of shots is scored on the same tiles.
        unscored = {index for indices in offered.values() for index in indices} if target.by_film else set(shots)
        scored = [index for film in films for index in film if index not in unscored]
        splits[count] = dict.fromkeys(scored, "test") | dict.fromkeys(shots, "train")
    return splits
