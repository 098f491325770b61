"""A fixed test set and folds of the rest: by film, or tile by tile as in the WeldVGG paper."""

import warnings
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold

from weld_mm.data.kinship import Kinship
from weld_mm.data.records import Dataset
from weld_mm.data.tile_classes import has_known_film, tile_class
from weld_mm.errors import UserError

_FEW_TEST_TILES = 200


@dataclass
class Folds:
    """Its indices are into a data set's samples."""

    test: list[int]
    # Each fold's validation tiles.
    held_out: list[list[int]]
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    leak_remark: str | None = None

    @property
    def training_pool(self) -> list[int]:
        return sorted(index for fold in self.held_out for index in fold)

    def splits(self, fold: int) -> dict[int, str]:
        sides = {"train": self.training_pool, "val": self.held_out[fold], "test": self.test}
        return {index: side for side, indices in sides.items() for index in indices}

    def counts_by_class(self, dataset: Dataset, kinship: Kinship) -> list[dict[str, Any]]:
        rows: dict[str, dict[str, Any]] = {}
        used = [*self.training_pool, *self.test]
        for name in sorted({tile_class(dataset.samples[index]) for index in used}):
            own = {index for index in used if tile_class(dataset.samples[index]) == name}
            known = {index for index in own if has_known_film(dataset.samples[index])}
            rows[name] = {
                "Class": name,
                "Tiles": len(own),
                "Films": len(set(map(kinship.families.leader, known))),
                "Tiles of unknown film": len(own - known),
                "Test tiles": len(own.intersection(self.test)),
                "Test films": len(set(map(kinship.families.leader, known.intersection(self.test)))),
            }
        return list(rows.values())


def stratified_folds(labels: np.ndarray, groups: Sequence[int] | None, count: int, seed: int) -> list[np.ndarray]:
    """Each fold's positions in `labels`. There are fewer than `count` folds if there are fewer groups."""
    count = min(count, len(set(groups or range(len(labels)))), max(Counter(labels.tolist()).values()))
    if count < 2:
        raise UserError("There are too few films to make folds of.")
    splitter = (StratifiedGroupKFold if groups else StratifiedKFold)(count, shuffle=True, random_state=seed)
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # of a class with fewer tiles than folds
        return [fold for _, fold in splitter.split(labels, labels, groups) if len(fold)]


def make_folds(
    dataset: Dataset, kinship: Kinship, left_out: set[int], count: int, test_share: float, by_film: bool, seed: int
) -> Folds:
    labels = np.array([tile_class(sample) for sample in dataset.samples])
    usable = [index for index in range(len(labels)) if index not in left_out]
    if len(set(labels[usable])) < 2:
        raise UserError(f"The tiles of {dataset.name} are all of one class; two are needed.")
    if by_film:
        folds = _film_folds(labels, kinship, usable, count, test_share, seed)
    else:
        folds = _tile_folds(dataset, labels, kinship, usable, count, test_share, seed)
    if unknown := sum(not has_known_film(dataset.samples[index]) for index in (*folds.test, *folds.training_pool)):
        folds.leak_remark = folds.leak_remark or "possibly leaking"
        folds.warnings.append(
            f"POSSIBLY LEAKING: {unknown} tiles do not say which film they are from. They are grouped only with their "
            "copies and with tiles that overlap them, so one film may lie on both sides."
        )
    if absent := sorted(set(labels[usable]) - set(labels[folds.test])):
        folds.warnings.append(f"Too few films: the test set has no {', '.join(absent)}.")
    if len(folds.test) < _FEW_TEST_TILES:
        folds.warnings.append(
            f"{len(folds.test)} test tiles can show that a model learns, but are too few to rank models."
        )
    return folds


def _film_folds(labels: np.ndarray, kinship: Kinship, usable: list[int], count: int, share: float, seed: int) -> Folds:
    copies = defaultdict(list)
    for index in usable:
        copies[kinship.by_kind["copies"].leader(index)].append(index)
    kept = [group[0] for group in copies.values() if len(set(labels[group])) == 1]
    notes = [
        f"All folders were pooled, and {len(usable) - len(copies)} copies dropped. "
        "The test set and each fold hold whole films."
    ]
    if len(kept) < len(copies):
        notes.append(f"{len(copies) - len(kept)} more tiles were dropped because their copies have another class.")
    films = defaultdict(list)
    for index in kept:
        films[kinship.families.leader(index)].append(index)
    if len(films) < 3:
        raise UserError(f"The tiles come from {len(films)} films, and a test set and two folds need three.")
    test = _test_films(labels, list(films.values()), share, seed)
    pool = np.setdiff1d(kept, test)
    groups = [kinship.families.leader(index) for index in pool.tolist()]
    fewest, rarest = min((len(set(np.array(groups)[labels[pool] == name])), name) for name in set(labels[pool]))
    held_out = stratified_folds(labels[pool], groups, min(count, max(fewest, 2)), seed)
    if len(held_out) < count:
        notes.append(f"There are {len(held_out)} folds, not {count}: {rarest} has {fewest} films outside the test set.")
    return Folds(test, [pool[fold].tolist() for fold in held_out], notes)


def _test_films(labels: np.ndarray, films: list[list[int]], share: float, seed: int) -> list[int]:
    """Whole films that hold about `share` of each class, while two films of each stay for the folds."""
    names, codes = np.unique(labels, return_inverse=True)
    sizes = np.array([np.bincount(codes[film], minlength=len(names)) for film in films])
    shares, films_left = sizes / sizes.sum(axis=0).clip(min=1), (sizes > 0).sum(axis=0)
    order = np.random.default_rng(seed).permutation(len(films)).tolist()
    chosen: set[int] = set()
    lacking = np.full(len(names), share)

    def take(film: int) -> None:
        chosen.add(film)
        lacking[:] -= shares[film]
        films_left[:] -= sizes[film] > 0

    def is_spare(film: int) -> bool:
        return film not in chosen and bool((films_left[sizes[film] > 0] > 2).all())

    def cost(film: int) -> float:
        return float(np.abs(lacking - shares[film]).sum() - np.abs(lacking).sum())

    # The rarest class first gets a film, however large; then any film that brings the shares nearer.
    for label in np.argsort(films_left):
        if lacking[label] == share and (spare := [film for film in order if sizes[film, label] and is_spare(film)]):
            take(next((film for film in spare if cost(film) < 0), min(spare, key=cost)))
    for film in order:
        if is_spare(film) and cost(film) < 0:
            take(film)
    return sorted(index for film in chosen or [min(order, key=cost)] for index in films[film])


def _tile_folds(
    dataset: Dataset, labels: np.ndarray, kinship: Kinship, usable: list[int], count: int, share: float, seed: int
) -> Folds:
    test = [index for index in usable if dataset.samples[index].split == "test"]
    source = "the data's own" if test else "drawn"
    if not test:
        test = np.array(usable)[stratified_folds(labels[usable], None, max(2, round(1 / share)), seed)[0]].tolist()
    pool = np.setdiff1d(usable, test)
    folds = Folds(test, [pool[fold].tolist() for fold in stratified_folds(labels[pool], None, count, seed)])
    folds.notes.append(f"The paper's protocol: the test set is {source}, and the folds are drawn tile by tile.")
    copy_of = kinship.by_kind["copies"].leader
    originals = set(map(copy_of, pool.tolist()))
    copied = sum(copy_of(index) in originals for index in test)
    if related := len(kinship.related_to(set(pool.tolist())).intersection(test)):
        folds.leak_remark = "leaking split"
        folds.warnings.append(
            f"LEAK: of the {len(test)} test tiles, {copied} ({copied / len(test):.0%}) are copies of training tiles "
            f"and {related} ({related / len(test):.0%}) share a film with them. The scores are too high."
        )
    return folds
