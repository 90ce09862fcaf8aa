"""Ranks the turns of a conversation (a thread) in the context of their neighbours."""

import math
import re
from bisect import bisect_left
from typing import NamedTuple

import numpy as np

from blackboard.recall import dates
from blackboard.recall.bm25 import TermScores
from blackboard.recall.columns import Floats, Mask, grow
from blackboard.recall.entities import entity_name
from blackboard.recall.entry import IndexEntry
from blackboard.recall.postings import Postings

_SPEAKER = re.compile(r"([^\W\d][\w.'’-]{0,30}(?: [\w.'’-]{1,30}){0,2}):\s")
_SENTENCE = re.compile(r"[^.!?\n]+[.!?]?")
_NONE = -1
_PREVIOUS_WEIGHT = 0.75
_NEARBY_WEIGHT = 0.5
_THREAD_WEIGHT = 0.5
_SPEAKER_BONUS = 0.3
_TIME_BONUS = 0.15
_QUESTION_PENALTY = 0.2
_LENGTH_WEIGHT = 0.1
_TYPICAL_WORDS = 30


class _TurnPosition(NamedTuple):
    time: float
    seq: int
    slot: int


class _Conversation(NamedTuple):
    number: int
    turns: list[_TurnPosition]


def _position(slot: int, entry: IndexEntry) -> _TurnPosition:
    time = entry.time if entry.observed_at is None else entry.observed_at
    return _TurnPosition(time, entry.seq, slot)


def _speaker(entry: IndexEntry) -> dict[str, int]:
    found = _SPEAKER.match(entry.text)
    return {entity_name(found[1]).partition(" ")[0]: 1} if found else {}


def _prior(text: str) -> float:
    """A long statement is likelier to hold an answer than a short turn or a question."""
    words = min(len(text.split()), 4 * _TYPICAL_WORDS)
    asking = sum(len(sentence) for sentence in _SENTENCE.findall(text) if sentence[-1] == "?")
    length_bonus = _LENGTH_WEIGHT * math.log((1 + words) / (1 + _TYPICAL_WORDS))
    return length_bonus - _QUESTION_PENALTY * asking / max(len(text), 1)


class ConversationIndex:
    """A thread belongs to a namespace, so that no source can add turns to another's."""

    def __init__(self) -> None:
        self._threads: dict[tuple[str, str | None], _Conversation] = {}
        self._free: list[int] = []
        self._speakers = Postings()
        self._number = np.zeros(0, np.intp)
        self._next = np.zeros(0, np.intp)
        self._previous = np.zeros(0, np.intp)
        self._prior = np.zeros(0, np.float32)
        self._mentions_time = np.zeros(0, np.bool_)

    def __bool__(self) -> bool:
        return bool(self._threads)

    def reserve(self, slot: int) -> None:
        self._number = grow(self._number, slot, _NONE)
        self._next = grow(self._next, slot, _NONE)
        self._previous = grow(self._previous, slot, _NONE)
        self._prior = grow(self._prior, slot)
        self._mentions_time = grow(self._mentions_time, slot)

    def add(self, slot: int, entry: IndexEntry) -> None:
        if entry.thread is None:
            return
        key = (entry.namespace, entry.thread)
        if key not in self._threads:
            number = self._free.pop() if self._free else len(self._threads)
            self._threads[key] = _Conversation(number, [])
        turns, position = self._threads[key].turns, _position(slot, entry)
        at = bisect_left(turns, position)
        self._link(turns[at - 1].slot if at else _NONE, slot)
        self._link(slot, turns[at].slot if at < len(turns) else _NONE)
        turns.insert(at, position)
        self._number[slot] = self._threads[key].number
        self._prior[slot] = _prior(entry.text)
        self._mentions_time[slot] = dates.mentions_time(entry.text)
        self._speakers.add(slot, _speaker(entry))

    def remove(self, slot: int, entry: IndexEntry) -> None:
        if self._number[slot] == _NONE:
            return
        key = (entry.namespace, entry.thread)
        turns = self._threads[key].turns
        del turns[bisect_left(turns, _position(slot, entry))]
        if not turns:
            self._free.append(self._threads.pop(key).number)
        self._link(self._previous[slot], self._next[slot])
        self._number[slot] = self._next[slot] = self._previous[slot] = _NONE
        self._speakers.remove(slot, _speaker(entry))

    def _link(self, first: int, second: int) -> None:
        if first != _NONE:
            self._next[first] = second
        if second != _NONE:
            self._previous[second] = first

    def turns(self, size: int) -> Mask:
        return np.asarray(self._number[:size] != _NONE)

    def context_bm25(self, found: TermScores, visible: Mask) -> Floats:
        """BM25 in which a term counts in nearby turns too: answers rarely repeat the question."""
        total, turns = np.zeros(len(visible), np.float32), self.turns(len(visible))
        for own, matching in zip(found.scores, found.slots, strict=True):
            slots = matching[turns[matching]]
            if not len(slots):
                total += own
                continue
            # The extra cell absorbs the writes to index `_NONE`.
            row, scores = np.append(own, np.float32(0)), own[slots]
            after = self._next[slots]
            later = np.where(after == _NONE, _NONE, self._next[after])
            for near, share in (
                (after, _PREVIOUS_WEIGHT),
                (later, _NEARBY_WEIGHT),
                (self._previous[slots], _NEARBY_WEIGHT),
            ):
                row[near] = np.maximum(row[near], share * scores)
            total += row[:-1]
        return total * visible

    def spread_cosines(self, cosines: Floats, eligible: Mask) -> None:
        """Gives each turn at least a fraction of the previous turn's cosine."""
        slots = np.flatnonzero(eligible & (self._previous[: len(eligible)] != _NONE))
        inherited = _PREVIOUS_WEIGHT * cosines[self._previous[slots]]
        cosines[slots] = np.maximum(cosines[slots], inherited)

    def rescore(self, scores: Floats, query: str, visible: Mask) -> None:
        """Boosts informative turns, turns in a matching thread, and the query's speaker."""
        slots = np.flatnonzero(self.turns(len(scores)) & (scores > 0))
        own, numbers = scores[slots], self._number[slots]
        thread_best = np.zeros(len(self._threads) + len(self._free), np.float32)
        np.maximum.at(thread_best, numbers, own)
        named = np.zeros(len(scores), np.bool_)
        for word in set(entity_name(query).split()):
            if word in self._speakers:
                named[self._speakers.find(word, visible)[0]] = True
        boosted = own + _THREAD_WEIGHT * thread_best[numbers] + _SPEAKER_BONUS * named[slots]
        if dates.asks_when(query):
            boosted += _TIME_BONUS * self._mentions_time[slots]
        # Dividing keeps turns on the scale of other memories.
        scores[slots] = np.maximum(boosted + self._prior[slots], 0.1 * own) / (1 + _THREAD_WEIGHT)
