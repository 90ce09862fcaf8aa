"""BM25 over the entries' terms."""

import math
from collections import Counter
from dataclasses import dataclass

import numpy as np

from blackboard.recall.columns import Floats, Mask, Slots, grow
from blackboard.recall.postings import Postings

_K1 = 1.2
_B = 0.75
_MAX_QUERY_TERMS = 32


@dataclass(frozen=True, slots=True)
class TermScores:
    terms: list[str]
    slots: list[Slots]
    """For each term, the slots that have it."""
    scores: Floats
    """A row for each term, a column for each slot."""


class TextIndex:
    def __init__(self) -> None:
        self.postings = Postings()
        self._lengths = np.zeros(0, np.float32)

    def reserve(self, slot: int) -> None:
        self._lengths = grow(self._lengths, slot)

    def add(self, slot: int, terms: list[str]) -> None:
        self._lengths[slot] = len(terms)
        self.postings.add(slot, Counter(terms))

    def remove(self, slot: int, terms: list[str]) -> None:
        self.postings.remove(slot, set(terms))

    def score(self, query: list[str], visible: Mask) -> TermScores:
        found = {term: self.postings.find(term, visible) for term in dict.fromkeys(query)}
        known = [term for term, (slots, _) in found.items() if len(slots)]
        terms = sorted(known, key=lambda term: len(found[term][0]))[:_MAX_QUERY_TERMS]
        count = int(np.count_nonzero(visible))
        mean_length = float(self._lengths[: len(visible)].sum(where=visible)) / max(count, 1)
        scores = np.zeros((len(terms), len(visible)), np.float32)
        for row, term in enumerate(terms):
            slots, counts = found[term]
            frequencies = counts.astype(np.float32)
            idf = math.log(1 + (count - len(slots) + 0.5) / (len(slots) + 0.5))
            length_norm = _K1 * (1 - _B) + _K1 * _B / mean_length * self._lengths[slots]
            scores[row][slots] = idf * (_K1 + 1) * frequencies / (frequencies + length_norm)
        return TermScores(terms, [found[term][0] for term in terms], scores)
