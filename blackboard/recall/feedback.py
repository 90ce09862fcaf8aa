"""Votes on hits. A vote counts only for queries like the one that it was cast for."""

import zlib
from base64 import b64decode, b64encode
from dataclasses import dataclass

import numpy as np

from blackboard.recall.columns import Floats, Mask
from blackboard.recall.entry import Query
from blackboard.recall.tokenizer import terms
from blackboard.recall.vectors import unpack

_WEIGHT = 0.2
_MIN_COSINE = 0.8
_MIN_JACCARD = 0.5


@dataclass(frozen=True, slots=True)
class FeedbackVote:
    """It holds hashes, not the query's text, which may quote something that is later erased."""

    helpful: bool
    digest: frozenset[int]
    vector: bytes | None = None
    model: str = ""
    """The fingerprint of the model that made the vector."""

    def encode(self) -> str:
        terms = ",".join(map(str, sorted(self.digest)))
        return f"{int(self.helpful)} {terms} {self.model} {b64encode(self.vector or b'').decode()}"

    @classmethod
    def decode(cls, text: str) -> "FeedbackVote":
        helpful, terms, model, vector = text.split(" ")
        numbers = frozenset(map(int, terms.split(","))) if terms else frozenset()
        return cls(helpful == "1", numbers, b64decode(vector) or None, model)


def digest(query: str) -> frozenset[int]:
    return frozenset(zlib.crc32(term.encode()) for term in terms(query)[:64])


def apply_votes(
    votes: dict[int, list[FeedbackVote]], scores: Floats, query: Query, eligible: Mask
) -> None:
    hashes = digest(query.text)
    for slot, slot_votes in votes.items():
        if eligible[slot] and scores[slot] > 0:
            net = sum(_similarity(v, hashes, query) * (1 if v.helpful else -1) for v in slot_votes)
            scores[slot] = max(scores[slot] + _WEIGHT * max(-1, min(net, 1)), 0.1 * scores[slot])


def _similarity(vote: FeedbackVote, hashes: frozenset[int], query: Query) -> float:
    if vote.digest.isdisjoint(hashes):
        return 0
    jaccard = len(vote.digest & hashes) / len(vote.digest | hashes)
    similarity = (jaccard - _MIN_JACCARD) / (1 - _MIN_JACCARD)
    comparable = vote.vector if vote.model == query.model else None
    if comparable and query.vector is not None and len(comparable) == len(query.vector):
        cosine = float(np.dot(unpack(comparable), query.vector))
        similarity = max(similarity, (cosine - _MIN_COSINE) / (1 - _MIN_COSINE))
    return max(similarity, 0)
