"""The radiographs in the files and folders that a user names, whether or not they have labels."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

import msgspec

from weld_mm.data.film_table import FILM_TABLE_NAME, FilmTable, given_facts
from weld_mm.data.folder import Folder
from weld_mm.data.formats import masks
from weld_mm.data.loading import load_dataset, readable_headers
from weld_mm.data.naming import film_of_tile
from weld_mm.data.options import DataOptions
from weld_mm.data.records import Dataset, Defect, Finding, Sample
from weld_mm.errors import UserError
from weld_mm.radiograph.image import Source


@dataclass
class Inputs:
    # Every readable frame is in its `unlabelled`.
    dataset: Dataset
    unreadable: list[tuple[Source, str]] = field(default_factory=list)
    # Films that a film table lists, and that are not here.
    absent: list[Source] = field(default_factory=list)


def find_images(paths: Sequence[Path], options: DataOptions) -> Inputs:
    """Label files are not read, and masks are not taken for radiographs."""
    dataset, defaults = Dataset(list(paths)), given_facts(options)
    given_table = FilmTable(Path(options.films)) if options.films else None
    inputs = Inputs(dataset)
    tables: dict[Path, FilmTable] = {}
    seen: set[Path] = set()
    for path in paths:
        if not path.exists():
            raise UserError(f"{path} does not exist.")
        images, own_table = [path], (path if path.is_dir() else path.parent) / FILM_TABLE_NAME
        if path.is_dir():
            folder = Folder(path)
            folder.set_aside(masks.label_files(folder))
            images = folder.images
            dataset.findings[Finding.OTHER_FILES] += map(str, folder.unknown_files)
        if not given_table and own_table.is_file() and own_table not in tables:
            tables[own_table] = FilmTable(own_table)
        table = given_table or tables.get(own_table)
        new = [image for image in images if image.resolve() not in seen]
        seen.update(image.resolve() for image in new)
        faults: dict[Path, str] = {}
        for image, headers in readable_headers(new, dataset.findings, faults):
            film = film_of_tile(image.stem)
            facts = table.facts_for(image, film, defaults) if table else defaults
            dataset.unlabelled += [
                Sample(Source(image, frame if len(headers) > 1 else None, facts), header, film=film)
                for frame, header in enumerate(headers)
            ]
        for image, why in faults.items():
            facts = table.facts_for(image, film_of_tile(image.stem), defaults) if table else defaults
            inputs.unreadable.append((Source(image, facts=facts), why))
    for table in [given_table] if given_table else tables.values():
        dataset.findings[Finding.SKIPPED] += table.notes
        dataset.findings[Finding.ORPHANS] += table.unused_rows()
        inputs.absent += table.unused_films()
    if not (dataset.unlabelled or dataset.findings[Finding.UNREADABLE]):
        raise UserError(f"{dataset.name} holds no radiograph.")
    return inputs


def add_labels(dataset: Dataset, options: DataOptions) -> None:
    """Moves the images that have usable labels in their folders to `samples`."""
    labelled: dict[Source, tuple[Defect, ...]] = {}
    for root in filter(Path.is_dir, dataset.roots):
        with suppress(UserError):
            own = load_dataset(msgspec.structs.replace(options, dirs=[str(root)]))
            labelled |= {sample.source: sample.defects for sample in own.samples}
    dataset.samples = [replace(s, defects=labelled[s.source]) for s in dataset.unlabelled if s.source in labelled]
    dataset.unlabelled = [sample for sample in dataset.unlabelled if sample.source not in labelled]
