"""The index of one board: entries go in one at a time, and a query ranks them."""

import math
from collections.abc import Iterator, Mapping
from itertools import islice

import numpy as np

from blackboard.recall.analysis import Analysis
from blackboard.recall.bm25 import TermScores, TextIndex
from blackboard.recall.columns import Floats, Mask, grow, normalize, top_slots
from blackboard.recall.conversations import ConversationIndex
from blackboard.recall.entities import Mention
from blackboard.recall.entry import IndexEntry, IndexStats, Query, SearchMatch
from blackboard.recall.feedback import FeedbackVote, apply_votes
from blackboard.recall.graph import (
    EntityGraph,
    EntityRole,
    GraphView,
    looks_like_name,
    uses_capitals,
)
from blackboard.recall.hops import GraphWalk, ParsedQuery
from blackboard.recall.timeline import Timeline
from blackboard.recall.tokenizer import TextToken, is_code_name, spelled_names, tokens
from blackboard.recall.vectors import VectorIndex

_TITLE_BONUS = 0.45
_CODE_NAME_BONUS = 0.4
_MAX_ENTITIES = 32
_TEXT_SHORTLIST = 300


class _CategoryColumn:
    """A column of names that repeat, such as kinds, kept as numbers."""

    def __init__(self) -> None:
        self.codes: dict[str, int] = {}
        self.column = np.zeros(0, np.intp)

    def reserve(self, slot: int) -> None:
        self.column = grow(self.column, slot)

    def set(self, slot: int, name: str) -> None:
        self.column[slot] = self.codes.setdefault(name, len(self.codes))


class Index:
    """Not thread-safe."""

    def __init__(self) -> None:
        self._entries: dict[int, IndexEntry] = {}
        self._slots: dict[str, int] = {}
        self._free: list[int] = []
        self._text = TextIndex()
        self._vectors = VectorIndex()
        self._graph = EntityGraph(self._text.postings)
        self._conversations = ConversationIndex()
        self._timeline = Timeline()
        self._votes: dict[int, list[FeedbackVote]] = {}
        self._kinds, self._namespaces = _CategoryColumn(), _CategoryColumn()
        # A slot is current from its start seq until its end seq. A free slot never was.
        self._starts = np.zeros(0, np.float64)
        self._ends = np.zeros(0, np.float64)
        self._expires = np.zeros(0, np.float64)

    def __len__(self) -> int:
        return len(self._slots)

    def __contains__(self, id: str) -> bool:
        return id in self._slots

    def __iter__(self) -> Iterator[str]:
        return iter(self._slots)

    def get(self, id: str) -> IndexEntry | None:
        return self._entries[self._slots[id]] if id in self._slots else None

    def add(
        self, entry: IndexEntry, vector: bytes | None = None, analysis: Analysis | None = None
    ) -> None:
        """Adds an entry, replacing any with its id. `vector` comes from `vectors.pack`."""
        self.remove(entry.id)
        slot = self._slots[entry.id] = self._free.pop() if self._free else len(self._entries)
        self._entries[slot] = entry
        if slot >= len(self._starts):
            self._reserve(slot)
        terms, roles = analysis or Analysis.of(entry)
        self._text.add(slot, terms)
        self._graph.add(slot, roles)
        self._conversations.add(slot, entry)
        self._kinds.set(slot, entry.kind)
        self._namespaces.set(slot, entry.namespace)
        self._starts[slot], self._ends[slot] = entry.seq, math.inf
        self._timeline.add(slot, entry)
        self._expires[slot] = math.inf if entry.expires_at is None else entry.expires_at
        if vector:
            self._vectors.set([slot], [vector])

    def _reserve(self, slot: int) -> None:
        """Every column grows by the same steps, so all have the length of `_starts`."""
        self._starts, self._ends = grow(self._starts, slot), grow(self._ends, slot)
        self._expires = grow(self._expires, slot)
        for part in (self._kinds, self._namespaces, self._text, self._vectors, self._timeline):
            part.reserve(slot)
        self._conversations.reserve(slot)

    def set_vectors(self, by_id: Mapping[str, bytes]) -> None:
        """They are of one model."""
        if ids := [id for id in by_id if id in self._slots]:
            self._vectors.set([self._slots[id] for id in ids], [by_id[id] for id in ids])

    def set_votes(self, id: str, votes: list[FeedbackVote]) -> None:
        if id in self._slots and votes:
            self._votes[self._slots[id]] = votes

    def retire(self, id: str, seq: int) -> None:
        """Marks an entry as replaced. Only a query about an earlier moment still finds it."""
        slot = self._slots.get(id)
        if slot is not None:
            self._ends[slot] = seq
            self._conversations.remove(slot, self._entries[slot])

    def remove(self, id: str) -> None:
        slot = self._slots.pop(id, None)
        if slot is None:
            return
        entry = self._entries.pop(slot)
        terms, roles = Analysis.of(entry)
        self._text.remove(slot, terms)
        self._graph.remove(slot, roles)
        self._conversations.remove(slot, entry)
        self._vectors.remove(slot)
        self._votes.pop(slot, None)
        self._ends[slot] = -math.inf
        self._free.append(slot)

    def stats(self, query: Query) -> IndexStats:
        """Counts among the entries that the query may see."""
        visible = self._visible(query)
        return IndexStats(
            entries=int(np.count_nonzero(visible)),
            unembedded=int(np.count_nonzero(visible & ~self._vectors.has_vector(len(visible)))),
            votes=sum(len(votes) for slot, votes in self._votes.items() if visible[slot]),
        )

    def newest(self, query: Query, after: int) -> tuple[list[str], int]:
        """The last `k` memories that the query may see, and how many follow the seq `after`."""
        visible = self._visible(query)
        slots = np.flatnonzero(visible & (self._starts[: len(visible)] > after))
        last = slots[np.argsort(-self._starts[slots])[: query.k]]
        return [self._entries[slot].id for slot in last.tolist()], len(slots)

    def count_shared_entities(self, query: Query) -> int:
        return self._graph.count_shared(self._visible(query))

    def search(self, query: Query) -> list[SearchMatch]:
        """The best `k` matches, best first. Scores compare only within one search."""
        visible = eligible = self._visible(query)
        if query.kind is not None:
            kinds = self._kinds.column[: len(visible)]
            eligible = visible & (kinds == self._kinds.codes.get(query.kind, -1))
        if not eligible.any():
            return []
        vector = query.vector
        if vector is not None and (query.mode == "text" or not self._vectors.fits(len(vector))):
            vector = None
        scores, walk = self._score(query, vector, visible, eligible)
        if self._votes:
            apply_votes(self._votes, scores, query, eligible)
        return [
            SearchMatch(
                self._entries[slot].id, float(scores[slot]), walk.path(slot) if walk else ()
            )
            for slot in top_slots(scores * eligible, query.k).tolist()
        ]

    def _visible(self, query: Query) -> Mask:
        size = len(self._entries) + len(self._free)
        if query.at_seq is not None:
            visible = (self._starts[:size] <= query.at_seq) & (query.at_seq < self._ends[:size])
        else:
            visible = self._ends[:size] == math.inf
        visible &= self._expires[:size] > query.now
        if query.may_read is not None and size:
            readable = np.array([query.may_read(name) for name in self._namespaces.codes])
            visible &= readable[self._namespaces.column[:size]]
        return visible

    def _score(
        self, query: Query, vector: Floats | None, visible: Mask, eligible: Mask
    ) -> tuple[Floats, GraphWalk | None]:
        zeros = np.zeros(len(visible), np.float32)
        if query.mode == "vector":
            if vector is None:
                return zeros, None
            return self._vectors.nearest(vector, eligible, np.zeros(0, np.intp)), None
        words, close = (
            (query.text, None) if query.mode == "text" else self._timeline.match(query, visible)
        )
        text = tokens(words)
        asked = [term for token in text for term in token.terms]
        found = self._text.score(asked + spelled_names(text), visible)
        if query.mode == "text":
            return normalize(found.scores.sum(axis=0)), None
        view = self._graph.view(visible)
        titles = list(islice(view.explicit_in(text), _MAX_ENTITIES))
        names = {mention.name for mention in titles + view.detected_in(text)[:_MAX_ENTITIES]}
        cosines = None
        if query.mode == "graph":
            scores = _entity_scores(names, view, found)
        else:
            scores, cosines = self._hybrid_scores(found, vector, visible, eligible)
        if not scores.any() and close is None:
            return scores, None
        scores += _code_name_bonus(found, asked)
        scores += _title_bonus(text, titles, view, len(scores))
        if self._conversations:
            self._conversations.rescore(scores, query.text, visible)
        turns = self._conversations.turns(len(visible))
        if close is not None:
            self._timeline.boost(scores, close, turns)
        if not scores.any():
            return scores, None
        specific = any(view.postings_of(name).is_specific for name in names)
        parsed = ParsedQuery(found, vector, names, specific)
        walk = GraphWalk(parsed, scores, self._entries, view, self._vectors, turns)
        walk.run()
        if close is None:
            self._timeline.prefer_newer(scores, query.text, found, cosines, turns)
        return scores, walk

    def _hybrid_scores(
        self, found: TermScores, vector: Floats | None, visible: Mask, eligible: Mask
    ) -> tuple[Floats, Floats | None]:
        """Returns the scores, and the cosines if there is a vector."""
        if self._conversations:
            lexical = normalize(self._conversations.context_bm25(found, visible))
        else:
            lexical = normalize(found.scores.sum(axis=0))
        if vector is None:
            return lexical, None
        cosines = self._vectors.nearest(vector, eligible, top_slots(lexical, _TEXT_SHORTLIST))
        if self._conversations:
            self._conversations.spread_cosines(cosines, eligible)
        # An entry that still waits for its vector is scored by BM25 alone.
        semantic = np.where(self._vectors.has_direction(len(visible)), normalize(cosines), lexical)
        return np.asarray((lexical + semantic) / 2, np.float32), cosines


def _code_name_bonus(found: TermScores, asked: list[str]) -> Floats:
    """A bonus for having a name such as `ERR_CONN_RESET`, which an embedding takes for prose."""
    bonus = np.zeros(found.scores.shape[1], np.float32)
    for term, slots in zip(found.terms, found.slots, strict=True):
        if is_code_name(term) and term in asked:
            bonus[slots] = _CODE_NAME_BONUS
    return bonus


def _entity_scores(names: set[str], view: GraphView, found: TermScores) -> Floats:
    """Scores for the entries that have the entities. BM25 only adjusts their order."""
    scores = np.zeros(found.scores.shape[1], np.float32)
    for name in sorted(names):
        postings = view.postings_of(name)
        scores[postings.slots] += postings.specificity
    return normalize(np.asarray(scores * (1 + normalize(found.scores.sum(axis=0))), np.float32))


def _title_bonus(
    text: list[TextToken], titles: list[Mention], view: GraphView, size: int
) -> Floats:
    """A bonus for the entries that are about something that the query names."""
    bonus = np.zeros(size, np.float32)
    for mention in titles:
        postings = view.postings_of(mention.name)
        is_name = looks_like_name(text[mention.start : mention.end]) or not uses_capitals(text)
        share = min(1, postings.specificity / 0.6) * (1 if is_name else 0.3)
        slots = postings.slots[postings.roles >= EntityRole.SUBJECT]
        bonus[slots] = np.maximum(bonus[slots], _TITLE_BONUS * share)
    return bonus
