"""Which images must stay on one side of a split: copies, tiles of one film, and films of one weld."""

from collections.abc import Sequence
from dataclasses import dataclass

from weld_mm.data.copies import find_copies, find_overlaps
from weld_mm.data.fingerprints import Fingerprint, fingerprint
from weld_mm.data.groups import Groups
from weld_mm.data.records import Dataset, Finding, Sample
from weld_mm.errors import UserError
from weld_mm.progress import map_in_threads
from weld_mm.radiograph.reading import read_radiograph


@dataclass(frozen=True)
class Leak:
    kind: str  # "copies", "film" or "weld"
    members: list[int]


@dataclass(frozen=True)
class Kinship:
    """Its indices are into the samples that it was made from."""

    prints: list[Fingerprint]
    by_kind: dict[str, Groups]
    families: Groups  # all kinds together

    @classmethod
    def of(cls, samples: Sequence[Sample], prints: list[Fingerprint]) -> "Kinship":
        copies = find_copies([sample.source for sample in samples], prints)
        films, welds, families = (Groups(len(samples)) for _ in range(3))
        # A whole film lying beside its tiles is known by its name; namesakes alone are not one film.
        named = {sample.film.casefold() for sample in samples if sample.film}
        names = ((sample.film or sample.source.path.stem).casefold() for sample in samples)
        films.join_equal(name if name in named else None for name in names)
        films.join_equal(sample.source.path if sample.source.frame is not None else None for sample in samples)
        for a, b in find_overlaps(prints):
            if copies.leader(a) != copies.leader(b):
                films.join(a, b)
        welds.join_equal((sample.source.facts.weld or "").casefold() or None for sample in samples)
        by_kind = {"copies": copies, "film": films, "weld": welds}
        for groups in by_kind.values():
            families.join_equal(map(groups.leader, range(len(samples))))
        return cls(prints, by_kind, families)

    def leaks(self, splits: Sequence[str | None]) -> list[Leak]:
        return [
            Leak(kind, members)
            for kind, groups in self.by_kind.items()
            for members in groups.lists(at_least=2)
            if len({splits[index] for index in members} - {None}) > 1
        ]

    def related_to(self, chosen: set[int]) -> set[int]:
        """`chosen`, and every image in the same family as one of them."""
        leaders = {self.families.leader(index) for index in chosen}
        return {index for index in range(len(self.prints)) if self.families.leader(index) in leaders}


def examine(dataset: Dataset, include_unlabelled: bool = False) -> Kinship:
    """Decodes each image once. Those that fail move from the data set to its findings.

    The indices are into `dataset.samples`, followed by `dataset.unlabelled` if those are included.
    """

    def attempt(sample: Sample) -> Fingerprint | str:
        try:
            return fingerprint(read_radiograph(sample.source))
        except UserError as error:
            return str(error)

    readable, prints = [], []
    for samples in (dataset.samples, dataset.unlabelled) if include_unlabelled else (dataset.samples,):
        results = list(map_in_threads(attempt, samples, "Reading images"))
        dataset.findings[Finding.UNREADABLE] += [result for result in results if isinstance(result, str)]
        samples[:] = [sample for sample, result in zip(samples, results, strict=True) if not isinstance(result, str)]
        readable += samples
        prints += [result for result in results if not isinstance(result, str)]
    return Kinship.of(readable, prints)
