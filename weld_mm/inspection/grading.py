"""One verdict for the films of a weld. Nothing that cannot be judged is passed."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path

import numpy as np

from weld_mm.data.vocabulary import find_class, meaning, severity
from weld_mm.inspection.indications import Film, Indication
from weld_mm.inspection.rules import EVERY_CLASS, Rule, Rules, millimetres
from weld_mm.model_record import ModelRecord

_ALIKE = 0.7  # of the longer one's length
Found = list[tuple[Film, Indication]]


class Verdict(StrEnum):
    """Worst first."""

    REJECT = "reject"
    REVIEW = "review"
    WITHIN_LIMITS = "within limits"
    NO_INDICATIONS = "no indications found"


@dataclass(frozen=True)
class Grade:
    verdict: Verdict
    # The first is what decided it.
    reasons: list[str]
    broken_rules: int

    def rank(self, film: Film) -> tuple[float, ...]:
        """Sorts worst first. Within a verdict: by rules broken, by the gravest class, and by all that was found."""
        weights = [
            (each.score or 1) * (each.length or 0) / (film.scale[0] if film.scale else 1) for each in film.indications
        ]
        gravest = max((severity(each.name) for each in film.indications), default=0)
        return (
            list(Verdict).index(self.verdict),
            -self.broken_rules,
            not film.error,
            -gravest,
            -sum(weights),
            -len(weights),
        )


@dataclass
class _Findings:
    """What one rule makes of some indications."""

    broken: list[str] = field(default_factory=list)
    unknown: list[str] = field(default_factory=list)


def grade_weld(films: Sequence[Film], rules: Rules, record: ModelRecord) -> Grade:
    """`films` are those of one weld, or one film. A reviewed film's indications are a person's, and need no model."""

    def about(film: Film, text: str) -> str:
        return f"{Path(film.source).name}: {text}" if len(films) > 1 else text

    unknown = [about(film, text) for film in films for text in ([film.error] if film.error else film.doubts)]
    found = [(film, each) for film in films for each in film.indications]
    for film, each in found:
        if not any(
            rule.covers(each.name) and rule.holds_at(film.facts.thickness_mm) is not False for rule in rules.rules
        ):
            unknown.append(f"No rule covers {each.name}.")

    certain, doubtful = [], []
    for rule in rules.rules:
        untested = _untested_classes(rule, record) if not all(film.reviewed for film in films) else []
        if (
            untested
            and record.validated_classes
            and any(rule.holds_at(f.facts.thickness_mm) is not False for f in films)
        ):
            unknown.append(f"{rule.title}: the model was not validated on {', '.join(untested)}.")
        covered = [(film, each) for film, each in found if rule.covers(each.name)]
        trusted = [
            (film, each)
            for film, each in covered
            if not film.doubts and (film.reviewed or find_class(each.name, record.validated_classes) is not None)
        ]
        findings = _apply(rule, covered, len(films) > 1)
        unknown += [f"{rule.title}: {text}" for text in findings.unknown]
        surely = findings.broken if len(trusted) == len(covered) else _apply(rule, trusted, len(films) > 1).broken
        certain += [f"{rule.title}: {text}" for text in surely[:1]]
        doubtful += [
            f"If the indications are right, {rule.title}: {text}" for text in findings.broken[:1] if not surely
        ]

    reasons, broken = list(dict.fromkeys([*certain, *unknown, *doubtful])), len(certain) + len(doubtful)
    if reasons:
        return Grade(Verdict.REJECT if certain else Verdict.REVIEW, reasons, broken)
    if found:
        titles = dict.fromkeys(rule.title for rule in rules.rules if any(rule.covers(each.name) for _, each in found))
        return Grade(Verdict.WITHIN_LIMITS, [f"Within: {'; '.join(titles)}."], 0)
    return Grade(Verdict.NO_INDICATIONS, ["Nothing was found, so no rule applies."], 0)


def _untested_classes(rule: Rule, record: ModelRecord) -> list[str]:
    names = record.defect_classes if EVERY_CLASS in map(meaning, rule.classes) else rule.classes
    return [name for name in names if find_class(name, record.validated_classes) is None]


def _apply(rule: Rule, covered: Found, several_films: bool) -> _Findings:
    findings, measured = _Findings(), []
    for film, each in covered:
        holds = rule.holds_at(film.facts.thickness_mm)
        if holds is None:
            findings.unknown.append("the thickness is not known (--thickness).")
        elif not holds:
            continue
        elif rule.never:
            findings.broken.append(f"{each.name} is never allowed.")
        elif film.scale is None:
            findings.unknown.append("the scale is not known (--pixel-size).")
        elif each.length is None:
            findings.unknown.append("a classifier gives no sizes.")
        else:
            _limit_size(rule, film, each, findings)
            measured.append((film, each))
    if rule.within:
        for stretch in _placed(measured, several_films, findings):
            _limit_sums(rule, stretch, findings)
    return findings


def _limit_size(rule: Rule, film: Film, each: Indication, findings: _Findings) -> None:
    for what, size, limit in (("long", each.length, rule.max_length), ("wide", each.width, rule.max_width)):
        if limit is None or size is None:
            continue
        if (allowed := millimetres(limit, film.facts.thickness_mm)) is None:
            findings.unknown.append("the thickness is not known (--thickness).")
        elif size > allowed:
            findings.broken.append(
                f"{each.name} is {'at least ' * each.at_least}{size:.2f} mm {what}; the limit is {allowed:g}."
            )
    if each.at_least and (rule.max_length, rule.max_width, rule.max_summed_length) != (None,) * 3:
        findings.unknown.append(f"the film's edge cuts {each.name}, so its size is not known.")


def _placed(measured: Found, several_films: bool, findings: _Findings) -> Iterator[Found]:
    """The indications that can be placed against each other: the whole weld's, or else each film's."""
    placed = [(film, each) for film, each in measured if each.span]
    if len(placed) < len(measured):
        findings.unknown.append("an indication has no place along the weld, since no weld line was found near it.")
    films = {id(film): film for film, _ in placed}
    if several_films and len(films) > 1 and any(film.facts.offset_mm is None for film in films.values()):
        findings.unknown.append("a film's offset along the weld is not known (--films).")
        yield from ([pair for pair in placed if pair[0] is film] for film in films.values())
    elif placed:
        yield _counted_once(placed) if len(films) > 1 else placed


def _counted_once(placed: Found) -> Found:
    """Where films overlap, one flaw shows on both. Of two that are alike in class, place and size, the longer stays."""
    kept: Found = []
    twins: set[tuple[int, int]] = set()
    for film, each in sorted(placed, key=lambda pair: -(pair[1].length or 0)):
        for place, (other_film, other) in enumerate(kept):
            if other_film is not film and (place, id(film)) not in twins and _is_same(film, each, other_film, other):
                twins.add((place, id(film)))
                break
        else:
            kept.append((film, each))
    return kept


def _is_same(film: Film, shorter: Indication, other_film: Film, longer: Indication) -> bool:
    length, gap = longer.length or 0, abs((film.position(shorter) or 0) - (other_film.position(longer) or 0))
    return shorter.name == longer.name and gap <= length / 2 and (shorter.length or 0) >= _ALIKE * length


def _limit_sums(rule: Rule, placed: Found, findings: _Findings) -> None:
    thicknesses = [film.facts.thickness_mm for film, _ in placed]
    thickness = None if None in thicknesses else min(filter(None, thicknesses))
    within = millimetres(rule.within or 0, thickness)
    allowed = millimetres(rule.max_summed_length or 0, thickness)
    if within is None or allowed is None:
        findings.unknown.append("the thickness is not known (--thickness).")
        return
    starts, ends = np.array([np.add(each.span or (), film.facts.offset_mm or 0) for film, each in placed]).T
    lengths, most, longest = np.array([each.length for _, each in placed]), 0, 0.0
    # The worst stretch begins or ends where an indication does.
    for start in np.concatenate([starts, ends, ends - within, starts - within]):
        inside = np.minimum(ends, start + within) - np.maximum(starts, start)
        shares = np.where(ends > starts, inside / (ends - starts).clip(min=1e-9), inside >= 0).clip(0, 1)
        most, longest = max(most, int((inside >= -1e-9).sum())), max(longest, float(shares @ lengths))
    if rule.max_count is not None and most > rule.max_count:
        findings.broken.append(f"{most} within {within:g} mm; the limit is {rule.max_count}.")
    if rule.max_summed_length is not None and longest > allowed + 1e-9:
        findings.broken.append(f"{longest:.2f} mm in all within {within:g} mm; the limit is {allowed:g}.")
