"""The one class vocabulary. Users keep their own class names; this says which names mean the same."""

import re
from collections.abc import Sequence

from weld_mm.model_record import SOUND as SOUND

ANY_DEFECT = "defect"  # the class of labels that name none, such as a black and white mask

# From the least severe to the most. A name that is not here ranks with ANY_DEFECT.
_ALIASES = {
    SOUND: "ND, no defect, NoDifetto, good, OK, normal, defect free, good weld, no indication, 无缺陷",
    "spatter": "splatter, 飞溅",
    "porosity": "PO, pore, pores, blow hole, air hole, gas pore, round, Difetto2, 气孔",
    "inclusion": "slag, slag inclusion, solid inclusion, 夹渣",
    "dense_inclusion": "tungsten, tungsten inclusion, metallic inclusion, 夹钨",
    "undercut": "UC, 咬边",
    ANY_DEFECT: "defects, flaw",
    "lack_of_penetration": "LP, LOP, incomplete penetration, Difetto4, 未焊透",
    "lack_of_fusion": "LF, LOF, incomplete fusion, unfused, 未熔合",
    "crack": "CR, cracks, cracking, Difetto1, 裂纹",
}


def spelling(name: str) -> str:
    """Equal for names that differ only in letter case, spaces, hyphens or underscores."""
    return re.sub(r"[\s_-]+", "", name).casefold()


_MEANINGS = {spelling(alias): name for name, aliases in _ALIASES.items() for alias in (name, *aliases.split(", "))}


def meaning(name: str) -> str:
    return _MEANINGS.get(spelling(name), spelling(name))


def is_known(name: str) -> bool:
    return spelling(name) in _MEANINGS


def readable(name: str) -> str:
    """RIAWELC's folder codes say nothing to a reader, and are often mixed up."""
    return meaning(name) if "difetto" in name.casefold() and is_known(name) else name


def severity(name: str) -> int:
    return list(_ALIASES).index(meaning(name) if is_known(name) else ANY_DEFECT)


def find_class(name: str, classes: Sequence[str]) -> int | None:
    """The index of the class spelt like `name` or, failing that, of the first that means the same."""
    for key in (spelling, meaning):
        for index, other in enumerate(classes):
            if key(other) == key(name):
                return index
    return None
