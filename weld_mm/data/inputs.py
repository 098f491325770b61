"""The radiographs in the files and folders that a user names, whether or not they have labels."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from weld_mm.data.film_table import FILM_TABLE_NAME, FilmTable, given_facts
from weld_mm.data.folder import Folder
from weld_mm.data.formats import masks
from weld_mm.data.naming import film_of_tile
from weld_mm.data.options import DataOptions
from weld_mm.data.records import Dataset, Finding, Findings, Sample
from weld_mm.errors import UserError
from weld_mm.progress import with_progress
from weld_mm.radiograph.decoders import NotAnImage
from weld_mm.radiograph.image import Header, Source
from weld_mm.radiograph.reading import read_headers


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
            folder.set_aside(mask_files := masks.label_files(folder))
            dataset.findings[Finding.OTHER_FILES] += [f"{mask} is taken for a mask" for mask in mask_files]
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


def readable_headers(
    images: list[Path], findings: Findings, faults: dict[Path, str] | None = None
) -> Iterator[tuple[Path, list[Header]]]:
    """The others go to `findings`, and the unreadable ones to `faults` too."""
    for path in with_progress(images, "Reading headers"):
        try:
            yield path, read_headers(path)
        except UserError as error:
            findings[Finding.NOT_IMAGES if isinstance(error, NotAnImage) else Finding.UNREADABLE].append(str(error))
            if faults is not None and not isinstance(error, NotAnImage):
                faults[path] = str(error)
