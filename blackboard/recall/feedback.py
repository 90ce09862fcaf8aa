"""Votes on hits. A vote counts only for queries like the one that it was cast for."""

import zlib
from base64 import b64decode, b64encode
from dataclasses import dataclass

import numpy as np

from blackboard.recall.columns import Floats, Mask
from blackboard.recall.entry import Query
from blackboard.recall.vectors import unpack
from blackboard.recall.words import terms

_WEIGHT = 0.2
_ALIKE_VECTORS = 0.8
_ALIKE_TERMS = 0.5


@dataclass(frozen=True, slots=True)
class Vote:
    """It holds no text of its query, which may quote something that is later forgotten."""

    helpful: bool
    digest: frozenset[int]
    vector: bytes | None = None
    model: str = ""
    """The fingerprint of the model that made the vector."""

    def encode(self) -> str:
        terms = ",".join(map(str, sorted(self.digest)))
        return f"{int(self.helpful)} {terms} {self.model} {b64encode(self.vector or b'').decode()}"

    @classmethod
    def decode(cls, text: str) -> "Vote":
        helpful, terms, model, vector = text.split(" ")
        numbers = frozenset(map(int, terms.split(","))) if terms else frozenset()
        return cls(helpful == "1", numbers, b64decode(vector) or None, model)


def digest(query: str) -> frozenset[int]:
    return frozenset(zlib.crc32(term.encode()) for term in terms(query)[:64])


def apply_votes(votes: dict[int, list[Vote]], scores: Floats, query: Query, wanted: Mask) -> None:
    asked = digest(query.text)
    for slot, cast in votes.items():
        if wanted[slot] and scores[slot] > 0:
            net = sum(_likeness(vote, asked, query) * (1 if vote.helpful else -1) for vote in cast)
            scores[slot] = max(scores[slot] + _WEIGHT * max(-1, min(net, 1)), 0.1 * scores[slot])


def _likeness(vote: Vote, asked: frozenset[int], query: Query) -> float:
    if vote.digest.isdisjoint(asked):
        return 0
    shared = len(vote.digest & asked) / len(vote.digest | asked)
    likeness = (shared - _ALIKE_TERMS) / (1 - _ALIKE_TERMS)
    comparable = vote.vector if vote.model == query.model else None
    if comparable and query.vector is not None and len(comparable) == len(query.vector):
        cosine = float(np.dot(unpack(comparable), query.vector))
        likeness = max(likeness, (cosine - _ALIKE_VECTORS) / (1 - _ALIKE_VECTORS))
    return max(likeness, 0)
