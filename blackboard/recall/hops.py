"""Follows entities from the best entries to those that hold the rest of the answer.

"Where was the director of Jaws born?" matches the film, and the film names the director, whose
entry shares hardly a word with the question. The walk takes entries best first. Each passes its
score on to those it is linked with, by how specific the link is and by how well they match what
the entries so far have left unanswered.
"""

import math
from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass

import numpy as np

from blackboard.recall.bridges import Bridge, bridges
from blackboard.recall.columns import Floats, Mask, Slots, best, scaled
from blackboard.recall.entry import HopLink, IndexEntry
from blackboard.recall.graph import Role, View
from blackboard.recall.text import TermScores
from blackboard.recall.vectors import VectorIndex

_ENTRIES_WALKED = 4
_POOL = 100
_MAX_HOLDERS = 400
_MAX_TARGETS = 250
_TARGETS_KEPT = 12

_SHARED = 0.9
"""An entry that only mentions an entity, beside one that is about it."""
_ABOUT_ANYWAY, _SHARED_ANYWAY = 0.72, 0.35
"""The share of a link that counts even if its target matches nothing in the query."""
_OWN_SCORE = 0.5
_SECOND_LINK = 0.25
_EACH_HOP = 0.9
_EACH_SIBLING = 0.92
_NOTHING_TO_FOLLOW = 0.6
_MEANING = 0.35
_NEW_GROUND = 0.4


@dataclass(frozen=True, slots=True)
class Question:
    terms: TermScores
    vector: Floats | None
    entities: Set[str]
    specific: bool
    """Whether it names an entity that few entries have."""


@dataclass(frozen=True, slots=True)
class _Targets:
    """A row for each way from one entry to another."""

    slots: Slots
    links: Floats
    anyway: Floats
    bridges: Slots


class Walk:
    """One query's way through the graph. It changes `scores` in place."""

    def __init__(
        self,
        question: Question,
        scores: Floats,
        entries: Mapping[int, IndexEntry],
        view: View,
        vectors: VectorIndex,
        turns: Mask,
    ) -> None:
        self._question, self._scores, self._entries = question, scores, entries
        self._view, self._vectors, self._turns = view, vectors, turns
        self._own = scaled(scores)
        self._top = float(scores.max())
        self._pool = best(scores, _POOL)
        self._waiting: set[int] = set(self._pool.tolist())
        self._walked: list[int] = []
        self._is_walked = np.zeros(len(scores), np.bool_)
        self._came_by: dict[int, tuple[int, Bridge]] = {}
        self._offers: dict[int, tuple[float, str]] = {}

    def run(self) -> None:
        while self._waiting and len(self._walked) < _ENTRIES_WALKED:
            slot = max(self._waiting, key=lambda slot: (self._scores[slot], -slot))
            self._waiting.remove(slot)
            self._walked.append(slot)
            self._is_walked[slot] = True
            if len(self._walked) == 1 and self._question.specific and not self._turns[slot]:
                self._favour_new_ground(slot)
            self._pass_on(slot)

    def path(self, slot: int) -> tuple[HopLink, ...]:
        links = []
        while slot in self._came_by:
            slot, bridge = self._came_by[slot]
            links.append(HopLink(self._entries[slot].id, bridge.written, bridge.relation))
        return tuple(reversed(links))

    def _favour_new_ground(self, first: int) -> None:
        """A question about two things needs an entry on each, more than ten on the first."""
        rest = self._pool[self._pool != first]
        if len(rest) and self._unanswered([first]).any():
            fresh = self._relevance([first], rest) * self._scores[rest].max()
            self._scores[rest] += _NEW_GROUND * (fresh - self._scores[rest])

    def _pass_on(self, slot: int) -> None:
        chain = [slot]
        while chain[-1] in self._came_by:
            chain.append(self._came_by[chain[-1]][0])
        question = self._question
        ways = bridges(self._entries[slot], self._view, question.entities, {*question.terms.terms})
        targets = self._targets(ways, {self._came_by[s][1].name for s in chain[:-1]})
        if targets is None:
            return
        others = self._pool[(self._pool[:, None] != chain).all(axis=1)]
        relevance = self._relevance(chain, np.concatenate([targets.slots, others]))
        relevance = targets.anyway + (1 - targets.anyway) * relevance[: len(targets.slots)]
        strength = float(self._scores[slot]) / self._top * _EACH_HOP ** (len(chain) - 1)
        if not question.specific or not self._unanswered(chain).any():
            strength *= _NOTHING_TO_FOLLOW
        passed = strength * targets.links * relevance
        totals = passed + _OWN_SCORE * self._own[targets.slots]
        reached: set[int] = set()
        for row in best(totals, 3 * _TARGETS_KEPT).tolist():
            target, bridge = int(targets.slots[row]), ways[targets.bridges[row]]
            if target in reached or len(reached) == _TARGETS_KEPT:
                continue
            total = float(totals[row]) + self._support(target, float(passed[row]), bridge)
            score = self._top * _below_one(total * _EACH_SIBLING ** len(reached))
            reached.add(target)
            if score > self._scores[target]:
                self._scores[target] = score
                self._came_by[target] = slot, bridge
                self._waiting.add(target)

    def _support(self, target: int, passed: float, bridge: Bridge) -> float:
        """An entry that joins two lines of the walk is likelier to matter."""
        earlier, name = self._offers.get(target, (0, ""))
        if passed > earlier:
            self._offers[target] = passed, bridge.name
        return _SECOND_LINK * earlier if name != bridge.name else 0

    def _targets(self, ways: Sequence[Bridge], crossed: Set[str]) -> _Targets | None:
        parts = []
        for number, bridge in enumerate(ways):
            held = self._view.holders(bridge.name)
            slots, roles = held.slots, held.roles
            if len(slots) > _MAX_HOLDERS or bridge.name in crossed:
                rows = np.flatnonzero(roles >= Role.SUBJECT.value)[:_MAX_HOLDERS]
                slots, roles = slots[rows], roles[rows]
            parts.append((slots, roles, (number, bridge.weight, held.specificity)))
        if not parts:
            return None
        all_slots, all_roles, each = zip(*parts, strict=True)
        slots, roles = np.concatenate(all_slots), np.concatenate(all_roles)
        numbers, weights, specificity = np.repeat(each, list(map(len, all_slots)), axis=0).T
        about = roles >= Role.SUBJECT.value
        links = weights * np.where(about, specificity**0.6, _SHARED * specificity)
        links[self._is_walked[slots] | (self._turns[slots] & (roles == Role.MENTION.value))] = 0
        rows = best((links * (1 + self._own[slots])).astype(np.float32), _MAX_TARGETS)
        anyway = np.where(about[rows], _ABOUT_ANYWAY, _SHARED_ANYWAY).astype(np.float32)
        found = _Targets(
            slots[rows], links[rows].astype(np.float32), anyway, numbers[rows].astype(np.intp)
        )
        return found if len(rows) else None

    def _unanswered(self, chain: list[int]) -> Mask:
        return np.asarray(~self._question.terms.scores[:, chain].any(axis=1))

    def _relevance(self, chain: list[int], slots: Slots) -> Floats:
        """How well each slot matches the part of the question that the chain leaves open."""
        lacking = self._unanswered(chain).astype(np.float32)
        words = scaled(lacking @ self._question.terms.scores[:, slots])
        rest = self._question.vector
        if rest is None:
            return words
        for slot in reversed(chain):
            known = self._vectors.get(slot)
            rest = np.asarray(rest - 0.5 * float(rest @ known) * known, np.float32)
        meaning = scaled(np.maximum(self._vectors.cosines(rest, slots), 0))
        return np.asarray((1 - _MEANING) * words + _MEANING * meaning, np.float32)


def _below_one(score: float) -> float:
    """Keeps the order of high scores, and keeps them all under the best direct match."""
    return score if score < 0.8 else 0.8 + 0.199 * math.tanh((score - 0.8) / 0.2)
