"""Turns of a conversation, which make sense only beside their neighbours."""

import math
import re
from bisect import bisect_left
from dataclasses import dataclass, field

import numpy as np

from blackboard.recall import dates
from blackboard.recall.columns import Floats, Mask, with_room
from blackboard.recall.entry import IndexEntry
from blackboard.recall.names import name_of
from blackboard.recall.postings import Postings
from blackboard.recall.text import TermScores

_SPEAKER = re.compile(r"([^\W\d][\w.'’-]{0,30}(?: [\w.'’-]{1,30}){0,2}):\s")
_SENTENCE = re.compile(r"[^.!?\n]+[.!?]?")
_NONE = -1
_FROM_PREVIOUS = 0.75
_FROM_FURTHER = 0.5
_THREAD = 0.5
_SPEAKER_NAMED = 0.3
_TELLS_WHEN = 0.15
_ASKS = 0.2
_LENGTH = 0.1
_USUAL_WORDS = 30


@dataclass(slots=True)
class _Thread:
    number: int
    turns: list[tuple[float, int, int]] = field(default_factory=list)


def _place(slot: int, entry: IndexEntry) -> tuple[float, int, int]:
    return entry.time if entry.observed_at is None else entry.observed_at, entry.seq, slot


def _speaker(entry: IndexEntry) -> dict[str, int]:
    found = _SPEAKER.match(entry.text)
    return {name_of(found[1]).partition(" ")[0]: 1} if found else {}


def _substance(text: str) -> float:
    """Answers are found in turns that tell much, rather than in those that are short or ask."""
    words = min(len(text.split()), 4 * _USUAL_WORDS)
    asking = sum(len(sentence) for sentence in _SENTENCE.findall(text) if sentence[-1] == "?")
    return _LENGTH * math.log((1 + words) / (1 + _USUAL_WORDS)) - _ASKS * asking / max(len(text), 1)


class Threads:
    """A thread belongs to a namespace, so that nobody can slip turns into another's."""

    def __init__(self) -> None:
        self._threads: dict[tuple[str, str | None], _Thread] = {}
        self._free: list[int] = []
        self._speakers = Postings()
        self._number = np.zeros(0, np.intp)
        self._next = np.zeros(0, np.intp)
        self._previous = np.zeros(0, np.intp)
        self._substance = np.zeros(0, np.float32)
        self._tells_when = np.zeros(0, np.bool_)

    def __bool__(self) -> bool:
        return bool(self._threads)

    def add(self, slot: int, entry: IndexEntry) -> None:
        self._number = with_room(self._number, slot, _NONE)
        self._next = with_room(self._next, slot, _NONE)
        self._previous = with_room(self._previous, slot, _NONE)
        self._substance = with_room(self._substance, slot)
        self._tells_when = with_room(self._tells_when, slot)
        if entry.thread is None:
            return
        key = (entry.namespace, entry.thread)
        if key not in self._threads:
            self._threads[key] = _Thread(self._free.pop() if self._free else len(self._threads))
        turns, place = self._threads[key].turns, _place(slot, entry)
        at = bisect_left(turns, place)
        self._join(turns[at - 1][2] if at else _NONE, slot)
        self._join(slot, turns[at][2] if at < len(turns) else _NONE)
        turns.insert(at, place)
        self._number[slot] = self._threads[key].number
        self._substance[slot] = _substance(entry.text)
        self._tells_when[slot] = dates.tells_when(entry.text)
        self._speakers.add(slot, _speaker(entry))

    def remove(self, slot: int, entry: IndexEntry) -> None:
        if self._number[slot] == _NONE:
            return
        key = (entry.namespace, entry.thread)
        turns = self._threads[key].turns
        del turns[bisect_left(turns, _place(slot, entry))]
        if not turns:
            self._free.append(self._threads.pop(key).number)
        self._join(self._previous[slot], self._next[slot])
        self._number[slot] = self._next[slot] = self._previous[slot] = _NONE
        self._speakers.remove(slot, _speaker(entry))

    def _join(self, first: int, second: int) -> None:
        if first != _NONE:
            self._next[first] = second
        if second != _NONE:
            self._previous[second] = first

    def turns(self, size: int) -> Mask:
        return np.asarray(self._number[:size] != _NONE)

    def spread(self, found: TermScores, visible: Mask) -> Floats:
        """BM25 in which a term also counts nearby: an answer rarely repeats its question."""
        total, turns = np.zeros(len(visible), np.float32), self.turns(len(visible))
        for own, holders in zip(found.scores, found.holders, strict=True):
            slots = holders[turns[holders]]
            if not len(slots):
                total += own
                continue
            # The extra cell takes what is passed to `_NONE`.
            row, scores = np.append(own, np.float32(0)), own[slots]
            after = self._next[slots]
            later = np.where(after == _NONE, _NONE, self._next[after])
            for near, share in (
                (after, _FROM_PREVIOUS),
                (later, _FROM_FURTHER),
                (self._previous[slots], _FROM_FURTHER),
            ):
                row[near] = np.maximum(row[near], share * scores)
            total += row[:-1]
        return total * visible

    def carry(self, cosines: Floats, wanted: Mask) -> None:
        """Lets a turn stand on the meaning of the one that it answers."""
        slots = np.flatnonzero(wanted & (self._previous[: len(wanted)] != _NONE))
        cosines[slots] = np.maximum(cosines[slots], _FROM_PREVIOUS * cosines[self._previous[slots]])

    def rescore(self, scores: Floats, query: str, visible: Mask) -> None:
        """Favours turns of substance, in a thread that matches, by the speaker asked about."""
        slots = np.flatnonzero(self.turns(len(scores)) & (scores > 0))
        own, numbers = scores[slots], self._number[slots]
        leader = np.zeros(len(self._threads) + len(self._free), np.float32)
        np.maximum.at(leader, numbers, own)
        named = np.zeros(len(scores), np.bool_)
        for word in set(name_of(query).split()):
            if word in self._speakers:
                named[self._speakers.find(word, visible)[0]] = True
        raised = own + _THREAD * leader[numbers] + _SPEAKER_NAMED * named[slots]
        if dates.asks_when(query):
            raised += _TELLS_WHEN * self._tells_when[slots]
        # Dividing keeps turns on the scale of other memories.
        scores[slots] = np.maximum(raised + self._substance[slots], 0.1 * own) / (1 + _THREAD)
