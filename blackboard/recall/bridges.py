"""Finds an entry's bridge entities, which link it to other entries, and weighs them for a query."""

import math
from collections.abc import Iterator, Sequence, Set
from typing import NamedTuple

from blackboard.recall.entities import Mention, entity_name, title_names
from blackboard.recall.entry import IndexEntry
from blackboard.recall.graph import (
    EntityRole,
    GraphView,
    explicit_entities,
    looks_like_name,
    subject_of,
    uses_capitals,
)
from blackboard.recall.tokenizer import TextToken, terms, tokens

_MAX_TEXT_CHARS = 3000
_MAX_MENTIONS = 120
_MAX_BRIDGES = 40
_DECAY_TOKENS = 8

_IN_QUERY_WEIGHT = 0.4  # The query's own entities have been searched for already.
_PARTIAL_NAME_WEIGHT = 0.6
_UNCASED_WEIGHT = 0.8  # A lower-case word in a text without capitals.
_NON_NAME_WEIGHT = 0.5  # A lower-case word in a text that capitalises names.
_REVERSE_WEIGHT = 0.7  # From an entry to those that mention it.
_DISTANCE_PENALTY = 0.25


class Bridge(NamedTuple):
    name: str
    raw: str
    weight: float
    relation: str | None = None


def bridges(
    entry: IndexEntry, view: GraphView, asked: Set[str], query_terms: Set[str]
) -> list[Bridge]:
    """Returns the bridges, heaviest first. `asked` holds the entities that the query names."""
    text = tokens(entry.text[:_MAX_TEXT_CHARS])
    own = title_names(entry.title) if entry.title else (subject_of(entry, text) or "",)
    cues = query_terms - {term for name in own if name in asked for term in terms(name)}
    found = list(_from_fields(entry, cues))
    # Names in casual talk link to too much, so a turn links only by its explicit entities.
    if entry.thread is None:
        found += (bridge for bridge in _from_text(text, view, cues) if bridge.name not in own)
    found = [
        b._replace(weight=b.weight * _IN_QUERY_WEIGHT) if b.name in asked else b for b in found
    ]
    if own[0]:
        found.append(Bridge(own[0], entry.title or own[0], _REVERSE_WEIGHT))
    strongest: dict[str, Bridge] = {}
    for bridge in sorted(found, key=lambda bridge: -bridge.weight):
        strongest.setdefault(bridge.name, bridge)
    return list(strongest.values())[:_MAX_BRIDGES]


def _from_fields(entry: IndexEntry, cues: Set[str]) -> Iterator[Bridge]:
    for entity, role, relation in explicit_entities(entry):
        is_relevant = relation is None or not cues.isdisjoint(terms(relation))
        weight = 1 if is_relevant else 1 - _DISTANCE_PENALTY / 2
        if role is EntityRole.SUBJECT:
            weight *= 1 - _DISTANCE_PENALTY / 2
        # It must beat the same name in the text, or the path would not show the relation.
        yield Bridge(entity_name(entity), entity, weight + (0.01 if relation else 0), relation)


def _from_text(text: Sequence[TextToken], view: GraphView, cues: Set[str]) -> Iterator[Bridge]:
    given = list(view.explicit_in(text))[:_MAX_MENTIONS]
    found = (given + view.detected_in(text))[:_MAX_MENTIONS]
    near = [i for i, token in enumerate(text) if not cues.isdisjoint(token.terms)][:32]
    cased = uses_capitals(text)
    in_a_name = {i for m in found if m.end - m.start > 1 for i in range(m.start, m.end)}
    for mention in found:
        span = text[mention.start : mention.end]
        weight = 1 - _DISTANCE_PENALTY * (1 - _proximity(mention, near))
        if mention.start in in_a_name if len(span) == 1 else _is_inside(mention, given):
            weight *= _PARTIAL_NAME_WEIGHT
        if not looks_like_name(span):
            weight *= _NON_NAME_WEIGHT if cased else 1 if mention in given else _UNCASED_WEIGHT
        yield Bridge(mention.name, " ".join(token.raw for token in span), weight)


def _is_inside(part: Mention, wholes: list[Mention]) -> bool:
    return any(w.start <= part.start and part.end <= w.end and w.name != part.name for w in wholes)


def _proximity(mention: Mention, cues: list[int]) -> float:
    """1 right after a word of the query: "directed by X" answers "who directed"."""
    gaps = [
        mention.start - i - 1 if i < mention.start else 2 * (i - mention.end) + 1
        for i in cues
        if not mention.start <= i < mention.end
    ]
    return math.exp(-min(gaps) / _DECAY_TOKENS) if gaps else 0
