"""Disjoint groups of indices."""

from collections import defaultdict
from collections.abc import Hashable, Iterable


class Groups:
    def __init__(self, count: int) -> None:
        self._parent = list(range(count))

    def leader(self, index: int) -> int:
        """The least index in the group."""
        while self._parent[index] != index:
            self._parent[index] = index = self._parent[self._parent[index]]
        return index

    def join(self, a: int, b: int) -> None:
        first, second = sorted((self.leader(a), self.leader(b)))
        self._parent[second] = first

    def join_equal(self, keys: Iterable[Hashable | None]) -> None:
        """Joins the indices that have the same key, None apart."""
        first_with: dict[Hashable, int] = {}
        for index, key in enumerate(keys):
            if key is not None:
                self.join(first_with.setdefault(key, index), index)

    def lists(self, at_least: int = 1) -> list[list[int]]:
        members = defaultdict(list)
        for index in range(len(self._parent)):
            members[self.leader(index)].append(index)
        return [group for group in members.values() if len(group) >= at_least]
