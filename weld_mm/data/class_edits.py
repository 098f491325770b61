"""Renames, merges and drops classes as the user asks."""

from collections.abc import Iterable

from weld_mm.data.options import DataOptions
from weld_mm.data.vocabulary import readable, spelling
from weld_mm.errors import UserError


def final_names(found: Iterable[str], options: DataOptions) -> dict[str, str | None]:
    """For each name in the label files, the class that it becomes, or None if it is dropped."""
    names = sorted(set(found))
    edits: dict[str, str | None] = {spelling(old): new.strip() for old, new in options.rename.items()}
    edits |= dict.fromkeys(map(spelling, options.drop))
    present = {spelling(form) for name in names for form in (name, readable(name))}
    for asked in (*options.rename, *options.drop):
        if names and spelling(asked) not in present:
            raise UserError(f"There is no class {asked!r} to rename or drop. The classes are: {', '.join(names)}.")

    # "Crack" in one split and "crack" in another are one class, under one of the two spellings.
    spelt = {spelling(name): name.strip() for name in (*map(readable, names), *options.rename.values())}
    final = {}
    for name in names:
        new = edits.get(spelling(name), edits.get(spelling(readable(name)), readable(name)))
        final[name] = None if new is None else spelt[spelling(new)]
    return final
