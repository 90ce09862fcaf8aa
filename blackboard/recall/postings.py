"""An inverted index: for each term or entity, the slots that have it."""

from array import array
from bisect import bisect_left, insort
from collections.abc import Iterable, Mapping

import numpy as np
from numpy.typing import NDArray

from blackboard.recall.columns import Mask, Slots

_EMPTY = array("I")
_MAX_LOOP_LENGTH = 100
"""Up to this many postings, a plain loop is quicker than a call of numpy."""


class Postings:
    """Each posting is four bytes: a slot, and a number below 256 such as a term's count.

    Removal is immediate and complete, so nothing is left to compact or to skew a statistic.
    """

    def __init__(self) -> None:
        self._lists: dict[str, array[int]] = {}

    def __contains__(self, key: str) -> bool:
        return key in self._lists

    def count_shared(self, visible: Mask) -> int:
        """How many keys have two or more visible slots."""
        lists = [found for found in self._lists.values() if len(found) > 1]
        if not lists:
            return 0
        seen = visible[np.frombuffer(b"".join(lists), np.uint32) >> 8].astype(np.int32)
        starts = np.cumsum([0, *map(len, lists[:-1])])
        return int(np.count_nonzero(np.add.reduceat(seen, starts) > 1))

    def add(self, slot: int, numbers: Mapping[str, int]) -> None:
        lists, high = self._lists, slot << 8
        for key, number in numbers.items():
            posting = high | (number if number < 256 else 255)
            found = lists.get(key)
            if found is None:
                lists[key] = array("I", (posting,))
            elif found[-1] < posting:
                found.append(posting)
            else:
                insort(found, posting)

    def remove(self, slot: int, keys: Iterable[str]) -> None:
        for key in keys:
            found = self._lists[key]
            del found[bisect_left(found, slot << 8)]
            if not found:
                del self._lists[key]

    def find(self, key: str, visible: Mask) -> tuple[Slots, NDArray[np.intp]]:
        """The visible slots that have the key, in order, and their numbers."""
        postings = np.array(self._lists.get(key, _EMPTY), np.intp)
        slots = postings >> 8
        seen = visible.take(slots)
        return (slots, postings & 255) if seen.all() else (slots[seen], postings[seen] & 255)

    def has_above(self, key: str, number: int, visible: Mask) -> bool:
        """Whether a visible slot has the key with a number above this one."""
        postings = self._lists.get(key, _EMPTY)
        if len(postings) > _MAX_LOOP_LENGTH:
            return bool((self.find(key, visible)[1] > number).any())
        return any(posting & 255 > number and visible[posting >> 8] for posting in postings)
