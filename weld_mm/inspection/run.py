"""Inspects files and folders, and writes the report."""

import hashlib
import os
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import cv2
from filelock import FileLock, Timeout

from weld_mm.data.inputs import Inputs, find_images
from weld_mm.data.options import DataOptions
from weld_mm.data.records import Sample
from weld_mm.errors import UserError
from weld_mm.files import make_results_folder
from weld_mm.inspection.grading import Verdict, grade_weld
from weld_mm.inspection.indications import Film
from weld_mm.inspection.model import Model
from weld_mm.inspection.outputs import Listed, Outputs
from weld_mm.inspection.reviews import Review, read_reviews
from weld_mm.inspection.rules import Rules
from weld_mm.inspection.store import Store, key_of
from weld_mm.progress import map_in_threads
from weld_mm.radiograph.image import Source
from weld_mm.radiograph.reading import read_radiograph

_PIXELS_AT_ONCE = 100e6


@dataclass(frozen=True)
class Summary:
    verdicts: Counter[Verdict]
    indications: int
    # One line for each file that could not be inspected.
    errors: list[str]
    notes: list[str]
    report: Path


def inspect_paths(
    paths: Sequence[Path | str],
    out: Path | str,
    model: Model,
    rules: Rules | None = None,
    options: DataOptions | None = None,
    least_score: float | None = None,
    review: Path | str | None = None,
) -> Summary:
    """A bad file is listed, and the others are finished. Films already finished in `out` are not redone."""
    out, rules = Path(out), rules or Rules()
    reviews = read_reviews(Path(review)) if review else {}
    inputs = find_images([Path(path) for path in paths], options or DataOptions())
    make_results_folder(out)
    store = Store(out)
    try:
        lock = FileLock(store.folder / ".lock").acquire(blocking=False)
    except Timeout:
        raise UserError(f"Another inspection is writing to {out}.") from None
    with lock:
        listed = _examine_all(inputs, model, least_score, reviews, store)
        notes = inputs.dataset.findings.describe(without_faults=True)
        if unused := len(reviews.keys() - {(each.sha256, each.source.frame) for each in listed}):
            notes.append(f"{unused} of the reviewed films in {review} are not among these files.")
        _grade_all(listed, inputs, rules, model, store)
        listed.sort(key=lambda each: each.rank)
        root = _common_folder(inputs.dataset.roots)
        outputs = Outputs(out, root, store, listed, model, rules, least_score or model.record.threshold_score, notes)
        report = outputs.write()
        store.keep_only({each.key for each in listed})
    errors = [each.error for each in listed if each.error]
    return Summary(Counter(each.grade.verdict for each in listed), outputs.indications, errors, notes, report)


def _common_folder(paths: Sequence[Path]) -> Path:
    """Of those on the first one's drive. The others keep their full names."""
    folders = [(path if path.is_dir() else path.parent).resolve() for path in paths]
    return Path(os.path.commonpath([folder for folder in folders if folder.anchor == folders[0].anchor]))


def _examine_all(
    inputs: Inputs,
    model: Model,
    least_score: float | None,
    reviews: Mapping[tuple[str, int | None], Review],
    store: Store,
) -> list[Listed]:
    @cache  # a file may hold thousands of frames
    def digest_of(path: Path) -> str:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()

    def examine(sample: Sample) -> Listed:
        source = sample.source
        try:
            digest = digest_of(source.path)
        except OSError as error:
            return Listed(source, error=f"{source} cannot be read: {error.strerror}")
        review = reviews.get((digest, source.frame))
        key = key_of(str(source), digest, source.facts, model.sha256, least_score, review and review.to_plain())
        if not store.has(key):
            try:
                radiograph = read_radiograph(source)
                film = review.film(radiograph) if review else model.examine(radiograph, least_score)
            except UserError as error:
                return Listed(source, error=str(error))
            except (FloatingPointError, MemoryError, cv2.error) as error:
                return Listed(source, error=f"{source} could not be inspected: {error or 'memory ran out'}")
            store.write(key, film, radiograph)
        return Listed(source, key, digest)

    samples = inputs.dataset.unlabelled
    largest = max((sample.header.width * sample.header.height for sample in samples), default=1)
    # While one film is in the network, others are read and measured.
    listed = list(map_in_threads(examine, samples, "Inspecting", min(3, max(1, int(_PIXELS_AT_ONCE // largest)))))
    return listed + [Listed(source, error=why) for source, why in inputs.unreadable]


def _grade_all(listed: list[Listed], inputs: Inputs, rules: Rules, model: Model, store: Store) -> None:
    def weld_of(source: Source) -> object:
        return (source.facts.weld or "").casefold() or source

    welds = defaultdict(list)
    for each in listed:
        welds[weld_of(each.source)].append(each)
    absent = defaultdict(list)
    for source in inputs.absent:
        absent[weld_of(source)].append(
            Film(source=str(source), error="The film table lists it, but it was not inspected.")
        )
    for weld, members in welds.items():
        films = [each.film(store) for each in members]
        grade = grade_weld(films + absent[weld], rules, model.record)
        for each, film in zip(members, films, strict=True):
            each.grade, each.rank = grade, grade.rank(film)
