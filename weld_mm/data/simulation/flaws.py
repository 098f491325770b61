"""The kinds of flaw that the simulator draws."""

from collections.abc import Callable, Iterator

from weld_mm.data.simulation import blobs, lines
from weld_mm.data.simulation.site import Flaw, Site

# Each with the chance that a flawed weld has it. The large ones come first, while there is room for them.
KINDS: dict[Callable[[Site], Iterator[Flaw]], float] = {
    blobs.cavity: 0.22,
    lines.crack_along: 0.3,
    lines.lack_of_penetration: 0.27,
    lines.lack_of_fusion: 0.22,
    lines.slag_line: 0.1,
    lines.undercut: 0.14,
    lines.cracks_across: 0.2,
    blobs.slag: 0.35,
    blobs.cluster: 0.35,
    blobs.pores: 0.85,
    blobs.dense_inclusions: 0.2,
    blobs.spatter: 0.12,
}
CLASSES = (
    "crack",
    "dense_inclusion",
    "inclusion",
    "lack_of_fusion",
    "lack_of_penetration",
    "porosity",
    "spatter",
    "undercut",
)
