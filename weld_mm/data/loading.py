"""Reads folders, as their owners left them, into one data set."""

from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import msgspec

from weld_mm.data.class_edits import final_names
from weld_mm.data.film_table import FILM_TABLE_NAME, FilmTable, given_facts
from weld_mm.data.fitting import fit_defects
from weld_mm.data.folder import Folder
from weld_mm.data.formats import coco, w0003
from weld_mm.data.formats.class_lists import is_class_list
from weld_mm.data.formats.entries import Entry, reading
from weld_mm.data.inputs import readable_headers
from weld_mm.data.naming import film_of_tile, split_of_folders
from weld_mm.data.options import DataOptions
from weld_mm.data.recognition import FORMATS, recognise
from weld_mm.data.records import Dataset, Defect, Extent, Finding, Findings, Sample
from weld_mm.data.split_files import SPLIT_FILE_NAME, listed_splits, split_lists
from weld_mm.errors import UserError
from weld_mm.radiograph.image import Header, PixelSize, Source


def load_dataset(options: DataOptions) -> Dataset:
    """Reads labels and image headers, but decodes no image. Faults are collected in `findings`, not raised."""
    dataset = Dataset([Path(name) for name in dict.fromkeys(options.dirs)])
    findings = dataset.findings
    given_table = FilmTable(Path(options.films)) if options.films else None
    parts = [_Part(root, options, given_table, findings) for root in dataset.roots]
    dataset.roots = [part.folder.root for part in parts]
    names = final_names((shape.name for part in parts for entry in part.entries for shape in entry.shapes), options)
    for part in parts:
        dataset.formats.append(part.format)
        # Among several folders, each one's own name may give its split.
        root_split = split_of_folders([part.folder.root.resolve().name]) if len(parts) > 1 else None
        for sample, is_labelled in part.samples(names):
            sample = replace(sample, split=root_split) if root_split and not sample.split else sample
            (dataset.samples if is_labelled else dataset.unlabelled).append(sample)
    findings[Finding.UNLABELLED] += [str(sample.source) for sample in dataset.unlabelled]
    for table in dict.fromkeys(part.table for part in parts if part.table):
        findings[Finding.SKIPPED] += table.notes
        findings[Finding.ORPHANS] += table.unused_rows()
    findings[Finding.BAD_LABELS] = list(dict.fromkeys(findings[Finding.BAD_LABELS]))
    return dataset


def add_labels(dataset: Dataset, options: DataOptions) -> None:
    """Moves the images that have usable labels in their folders to `samples`."""
    labelled: dict[Source, tuple[Defect, ...]] = {}
    for root in filter(Path.is_dir, dataset.roots):
        with suppress(UserError):
            own = load_dataset(msgspec.structs.replace(options, dirs=[str(root)]))
            labelled |= {sample.source: sample.defects for sample in own.samples}
    dataset.samples = [replace(s, defects=labelled[s.source]) for s in dataset.unlabelled if s.source in labelled]
    dataset.unlabelled = [sample for sample in dataset.unlabelled if sample.source not in labelled]


class _Part:
    """One folder of a data set."""

    def __init__(self, root: Path, options: DataOptions, table: FilmTable | None, findings: Findings) -> None:
        # A COCO file on its own, as the report saves it, says where its images are.
        coco_file = root if root.is_file() and root.suffix.lower() == ".json" else None
        root = coco.image_root(coco_file) if coco_file else root
        self.folder, self.options, self.findings = Folder(root), options, findings
        own_table = root / FILM_TABLE_NAME
        self.table = table or (FilmTable(own_table) if own_table in self.folder.others else None)
        self.format, files = ("coco", [coco_file]) if coco_file else recognise(self.folder, options)
        self.entries = list(FORMATS[self.format].read(self.folder, files, findings)) if files else []
        self.listed = listed_splits(self.folder, findings)
        self.facts = given_facts(options)
        if self.facts.pixel_size is None and self.format == "w0003":
            size = PixelSize(w0003.PIXEL_SIZE_MM, w0003.PIXEL_SIZE_MM, "GDXray W0003")
            self.facts = replace(self.facts, pixel_size=size)
        used = {*files, *split_lists(self.folder), own_table, root / SPLIT_FILE_NAME}
        unused = [path for path in self.folder.others if path not in used and not _describes_labels(path)]
        findings[Finding.OTHER_FILES] += map(str, unused)
        # A label file that was not understood must not make its image sound.
        self._doubtful = {path.stem.casefold() for path in (*files, *unused)}

    def samples(self, names: dict[str, str | None]) -> list[tuple[Sample, bool]]:
        """Every readable frame, and whether it is labelled."""
        entries_of = defaultdict(list)
        for entry in self.entries:
            entries_of[entry.image].append(entry)
        samples = []
        for path, headers in readable_headers(self.folder.images, self.findings):
            with reading(path, self.findings):
                for frame, header in enumerate(headers):
                    own = [entry for entry in entries_of[path] if _is_for_frame(entry, frame, len(headers))]
                    samples += self._frame_samples(path, frame if len(headers) > 1 else None, header, own, names)
        return samples

    def _frame_samples(
        self, path: Path, frame: int | None, header: Header, entries: list[Entry], names: dict[str, str | None]
    ) -> list[tuple[Sample, bool]]:
        """One sample, or one for each split that lists the image, so that the leak can be reported."""
        film = next((entry.film for entry in entries if entry.film), None) or film_of_tile(path.stem)
        facts = self.table.facts_for(path, film, self.facts) if self.table else self.facts
        fitted = [fit_defects(entry, header, names, self.findings) for entry in entries]
        if len({defects and frozenset((d.name, d.box) for d in defects) for defects in fitted}) > 1:
            files = " and ".join(dict.fromkeys(str(entry.label_file) for entry in entries))
            raise UserError(f"{files}: {path} is labelled twice, in different ways. Choose the files with --labels.")
        defects = fitted[0] if fitted else None
        if not entries and self.options.unlabelled == "sound" and path.stem.casefold() not in self._doubtful:
            defects = ()
        splits = {entry.split for entry in entries if entry.split} or self.listed.get(path)
        simulated = any(entry.simulated for entry in entries)
        return [
            (Sample(Source(path, frame, facts), header, defects or (), split, film, simulated), defects is not None)
            for split in (sorted(splits) if splits else [self.folder.split_of(path)])
        ]


def _is_for_frame(entry: Entry, frame: int, frames: int) -> bool:
    if entry.frame is not None and not 0 <= entry.frame < frames:
        raise UserError(f"{entry.label_file} labels frame {entry.frame} of {entry.image}, which has {frames}.")
    if entry.frame is None and frames > 1 and any(shape.extent is Extent.BOX for shape in entry.shapes):
        raise UserError(f"{entry.label_file} does not say which of the {frames} frames of {entry.image} it labels.")
    return entry.frame in (None, frame)


def _describes_labels(path: Path) -> bool:
    return is_class_list(path) or path.suffix.lower() in (".yaml", ".yml") or "readme" in path.name.lower()
