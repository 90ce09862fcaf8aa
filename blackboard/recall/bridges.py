"""The entities by which one entry may lead to others, and how promising each is for a query."""

import math
from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass

from blackboard.recall.entry import IndexEntry
from blackboard.recall.graph import Role, View, is_cased, looks_named, stated, subject_of
from blackboard.recall.names import Mention, name_of, title_names
from blackboard.recall.words import Token, terms, tokens

_READ_CHARACTERS = 3000
_MAX_MENTIONS = 120
_MAX_BRIDGES = 40

_IN_THE_QUERY = 0.4
"""What the query names has been searched for already."""
_PART_OF_A_NAME = 0.6
_PLAIN_WORD = 0.8
_PLAIN_AMONG_CAPITALS = 0.5
_BACKWARDS = 0.7
"""From an entry to those that mention it."""
_FAR_FROM_THE_QUESTION = 0.25
_NEAR_TOKENS = 8


@dataclass(frozen=True, slots=True)
class Bridge:
    name: str
    written: str
    weight: float
    relation: str | None = None


def bridges(entry: IndexEntry, view: View, asked: Set[str], query_terms: Set[str]) -> list[Bridge]:
    """The most promising first. `asked` holds the entities that the query names."""
    text = tokens(entry.text[:_READ_CHARACTERS])
    own = title_names(entry.title) if entry.title else (subject_of(entry, text) or "",)
    cues = query_terms - {term for name in own if name in asked for term in terms(name)}
    offered = list(_stated(entry, cues))
    # Names in small talk lead everywhere, so a turn is linked only by what its writer gave.
    if entry.thread is None:
        offered += (bridge for bridge in _mentioned(text, view, cues) if bridge.name not in own)
    offered = [
        Bridge(b.name, b.written, b.weight * _IN_THE_QUERY, b.relation) if b.name in asked else b
        for b in offered
    ]
    if own[0]:
        offered.append(Bridge(own[0], entry.title or own[0], _BACKWARDS))
    strongest: dict[str, Bridge] = {}
    for bridge in sorted(offered, key=lambda bridge: -bridge.weight):
        strongest.setdefault(bridge.name, bridge)
    return list(strongest.values())[:_MAX_BRIDGES]


def _stated(entry: IndexEntry, cues: Set[str]) -> Iterator[Bridge]:
    for entity, role, relation in stated(entry):
        wanted = relation is None or not cues.isdisjoint(terms(relation))
        weight = 1 if wanted else 1 - _FAR_FROM_THE_QUESTION / 2
        if role is Role.SUBJECT:
            weight *= 1 - _FAR_FROM_THE_QUESTION / 2
        # It must beat the same name in the text, or the path would not show the relation.
        yield Bridge(name_of(entity), entity, weight + (0.01 if relation else 0), relation)


def _mentioned(text: Sequence[Token], view: View, cues: Set[str]) -> Iterator[Bridge]:
    given = list(view.given_in(text))[:_MAX_MENTIONS]
    found = (given + view.found_in(text))[:_MAX_MENTIONS]
    near = [at for at, token in enumerate(text) if not cues.isdisjoint(token.terms)][:32]
    cased = is_cased(text)
    in_a_name = {at for m in found if m.end - m.start > 1 for at in range(m.start, m.end)}
    for mention in found:
        span = text[mention.start : mention.end]
        weight = 1 - _FAR_FROM_THE_QUESTION * (1 - _nearness(mention, near))
        if mention.start in in_a_name if len(span) == 1 else _is_inside(mention, given):
            weight *= _PART_OF_A_NAME
        if not looks_named(span):
            weight *= _PLAIN_AMONG_CAPITALS if cased else 1 if mention in given else _PLAIN_WORD
        yield Bridge(mention.name, " ".join(token.written for token in span), weight)


def _is_inside(part: Mention, wholes: list[Mention]) -> bool:
    return any(w.start <= part.start and part.end <= w.end and w.name != part.name for w in wholes)


def _nearness(mention: Mention, cues: list[int]) -> float:
    """1 right after a word of the query: "directed by X" answers "who directed"."""
    gaps = [
        mention.start - at - 1 if at < mention.start else 2 * (at - mention.end) + 1
        for at in cues
        if not mention.start <= at < mention.end
    ]
    return math.exp(-min(gaps) / _NEAR_TOKENS) if gaps else 0
