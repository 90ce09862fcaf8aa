"""Multi-hop search: follows entities from the best matches to the rest of the answer.

"Where was the director of Jaws born?" matches the film, and the film names the director, whose
entry shares hardly a word with the query. The walk expands entries best first. Each propagates its
score to linked entries, weighted by how specific the link is and by how well they match the part
of the query that the path so far does not cover.
"""

import math
from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass

import numpy as np

from blackboard.recall.bm25 import TermScores
from blackboard.recall.bridges import Bridge, bridges
from blackboard.recall.columns import Floats, Mask, Slots, normalize, top_slots
from blackboard.recall.entry import HopLink, IndexEntry
from blackboard.recall.graph import EntityRole, GraphView
from blackboard.recall.vectors import VectorIndex

_MAX_EXPANSIONS = 4
_POOL_SIZE = 100
_MAX_POSTINGS = 400
_MAX_TARGETS = 250
_MAX_BOOSTED = 12

_MENTION_WEIGHT = 0.9  # For an entry that only mentions an entity, against one that is about it.
# The fraction of a link's weight that counts even if its target matches nothing in the query.
_SUBJECT_FLOOR, _MENTION_FLOOR = 0.72, 0.35
_DIRECT_WEIGHT = 0.5
_SECOND_LINK_WEIGHT = 0.25
_HOP_DECAY = 0.9
_RANK_DECAY = 0.92
_SINGLE_HOP_WEIGHT = 0.6  # For a query that is vague, or that the path already covers.
_VECTOR_WEIGHT = 0.35
_DIVERSITY_WEIGHT = 0.4


@dataclass(frozen=True, slots=True)
class ParsedQuery:
    terms: TermScores
    vector: Floats | None
    entities: Set[str]
    specific: bool
    """Whether it names an entity that few entries have."""


@dataclass(frozen=True, slots=True)
class _Targets:
    """One row for each link from the entry being expanded to another."""

    slots: Slots
    links: Floats
    floors: Floats
    bridges: Slots


class GraphWalk:
    """One query's best-first walk of the graph. It changes `scores` in place."""

    def __init__(
        self,
        query: ParsedQuery,
        scores: Floats,
        entries: Mapping[int, IndexEntry],
        view: GraphView,
        vectors: VectorIndex,
        turns: Mask,
    ) -> None:
        self._query, self._scores, self._entries = query, scores, entries
        self._view, self._vectors, self._turns = view, vectors, turns
        self._direct = normalize(scores)
        self._top = float(scores.max())
        self._pool = top_slots(scores, _POOL_SIZE)
        self._frontier: set[int] = set(self._pool.tolist())
        self._is_expanded = np.zeros(len(scores), np.bool_)
        self._parents: dict[int, tuple[int, Bridge]] = {}
        self._best_links: dict[int, tuple[float, str]] = {}

    def run(self) -> None:
        for step in range(_MAX_EXPANSIONS):
            if not self._frontier:
                return
            slot = max(self._frontier, key=lambda slot: (self._scores[slot], -slot))
            self._frontier.remove(slot)
            self._is_expanded[slot] = True
            if step == 0 and self._query.specific and not self._turns[slot]:
                self._diversify(slot)
            self._expand(slot)

    def path(self, slot: int) -> tuple[HopLink, ...]:
        links = []
        while slot in self._parents:
            slot, bridge = self._parents[slot]
            links.append(HopLink(self._entries[slot].id, bridge.raw, bridge.relation))
        return tuple(reversed(links))

    def _diversify(self, first: int) -> None:
        """Boosts entries that cover what the best one does not: a query may be about two things."""
        rest = self._pool[self._pool != first]
        if len(rest) and self._uncovered([first]).any():
            fresh = self._relevance([first], rest) * self._scores[rest].max()
            self._scores[rest] += _DIVERSITY_WEIGHT * (fresh - self._scores[rest])

    def _expand(self, slot: int) -> None:
        chain = [slot]
        while chain[-1] in self._parents:
            chain.append(self._parents[chain[-1]][0])
        query = self._query
        outgoing = bridges(self._entries[slot], self._view, query.entities, {*query.terms.terms})
        targets = self._targets(outgoing, {self._parents[s][1].name for s in chain[:-1]})
        if targets is None:
            return
        others = self._pool[(self._pool[:, None] != chain).all(axis=1)]
        relevance = self._relevance(chain, np.concatenate([targets.slots, others]))
        relevance = targets.floors + (1 - targets.floors) * relevance[: len(targets.slots)]
        strength = float(self._scores[slot]) / self._top * _HOP_DECAY ** (len(chain) - 1)
        if not query.specific or not self._uncovered(chain).any():
            strength *= _SINGLE_HOP_WEIGHT
        propagated = strength * targets.links * relevance
        totals = propagated + _DIRECT_WEIGHT * self._direct[targets.slots]
        reached: set[int] = set()
        for row in top_slots(totals, 3 * _MAX_BOOSTED).tolist():
            target, bridge = int(targets.slots[row]), outgoing[targets.bridges[row]]
            if target in reached or len(reached) == _MAX_BOOSTED:
                continue
            bonus = self._second_link_bonus(target, float(propagated[row]), bridge)
            total = float(totals[row]) + bonus
            score = self._top * _soft_cap(total * _RANK_DECAY ** len(reached))
            reached.add(target)
            if score > self._scores[target]:
                self._scores[target] = score
                self._parents[target] = slot, bridge
                self._frontier.add(target)

    def _second_link_bonus(self, target: int, propagated: float, bridge: Bridge) -> float:
        """An entry that is reached through two different entities is likelier to be relevant."""
        earlier, name = self._best_links.get(target, (0, ""))
        if propagated > earlier:
            self._best_links[target] = propagated, bridge.name
        return _SECOND_LINK_WEIGHT * earlier if name != bridge.name else 0

    def _targets(self, outgoing: Sequence[Bridge], used: Set[str]) -> _Targets | None:
        parts = []
        for number, bridge in enumerate(outgoing):
            postings = self._view.postings_of(bridge.name)
            slots, roles = postings.slots, postings.roles
            if len(slots) > _MAX_POSTINGS or bridge.name in used:
                rows = np.flatnonzero(roles >= EntityRole.SUBJECT.value)[:_MAX_POSTINGS]
                slots, roles = slots[rows], roles[rows]
            parts.append((slots, roles, (number, bridge.weight, postings.specificity)))
        if not parts:
            return None
        all_slots, all_roles, per_bridge = zip(*parts, strict=True)
        slots, roles = np.concatenate(all_slots), np.concatenate(all_roles)
        numbers, weights, specificity = np.repeat(per_bridge, list(map(len, all_slots)), axis=0).T
        about = roles >= EntityRole.SUBJECT.value
        links = weights * np.where(about, specificity**0.6, _MENTION_WEIGHT * specificity)
        mentioned_in_turn = self._turns[slots] & (roles == EntityRole.MENTION.value)
        links[self._is_expanded[slots] | mentioned_in_turn] = 0
        rows = top_slots((links * (1 + self._direct[slots])).astype(np.float32), _MAX_TARGETS)
        floors = np.where(about[rows], _SUBJECT_FLOOR, _MENTION_FLOOR).astype(np.float32)
        found = _Targets(
            slots[rows], links[rows].astype(np.float32), floors, numbers[rows].astype(np.intp)
        )
        return found if len(rows) else None

    def _uncovered(self, chain: list[int]) -> Mask:
        return np.asarray(~self._query.terms.scores[:, chain].any(axis=1))

    def _relevance(self, chain: list[int], slots: Slots) -> Floats:
        """How well each slot matches the part of the query that the chain does not cover."""
        uncovered = self._uncovered(chain).astype(np.float32)
        lexical = normalize(uncovered @ self._query.terms.scores[:, slots])
        rest = self._query.vector
        if rest is None:
            return lexical
        for slot in reversed(chain):
            known = self._vectors.get(slot)
            rest = np.asarray(rest - 0.5 * float(rest @ known) * known, np.float32)
        semantic = normalize(np.maximum(self._vectors.cosines(rest, slots), 0))
        return np.asarray((1 - _VECTOR_WEIGHT) * lexical + _VECTOR_WEIGHT * semantic, np.float32)


def _soft_cap(score: float) -> float:
    """Keeps the order of high scores, and keeps them all under the best direct match."""
    return score if score < 0.8 else 0.8 + 0.199 * math.tanh((score - 0.8) / 0.2)
