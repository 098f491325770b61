"""Progress bars, and work spread over threads."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from typing import TypeVar

from tqdm import tqdm

Item = TypeVar("Item")
Result = TypeVar("Result")


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def with_progress(items: Iterable[Item], what: str, total: int | None = None) -> Iterable[Item]:
    """Shows a bar with the time left on standard error, once the work has taken two seconds."""
    return tqdm(items, desc=what, total=total, delay=2, mininterval=1, leave=False, ascii=True)


def map_in_threads(
    work: Callable[[Item], Result], items: Sequence[Item], what: str, threads: int = 0
) -> Iterator[Result]:
    """In order. For work that decodes or filters images, which releases the interpreter's lock."""
    # A few threads only: each may hold a whole film.
    with ThreadPoolExecutor(threads or min(usable_cores(), 4)) as pool:
        batches = (pool.map(work, items[start : start + 256]) for start in range(0, len(items), 256))
        yield from with_progress(chain.from_iterable(batches), what, len(items))
