"""The entity graph: which entries name which entities, and so link to each other."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from blackboard.recall.columns import Mask, Slots
from blackboard.recall.entities import Mention, entity_name, mentions, title_names
from blackboard.recall.entry import IndexEntry
from blackboard.recall.postings import Postings
from blackboard.recall.tokenizer import STOP_WORDS, TextToken, terms

_MAX_NAME_WORDS = 12
_MAX_RARE_POSTINGS = 50


class EntityRole(IntEnum):
    """What an entity is to an entry."""

    MENTION = 1
    EXPLICIT = 2
    SUBJECT = 3
    """The subject of one of its relations, or the short form of its title."""
    TITLE = 4


@dataclass(frozen=True, slots=True)
class EntityPostings:
    """The visible entries that have an entity."""

    slots: Slots
    roles: NDArray[np.intp]
    specificity: float
    """1 for an entity that two entries share, falling towards 0 for one that all have."""

    @property
    def is_specific(self) -> bool:
        return len(self.slots) > 0 and self.specificity > 0.4


def explicit_entities(entry: IndexEntry) -> Iterator[tuple[str, EntityRole, str | None]]:
    """The entities that the writer gave, each with its role and the relation that leads to it."""
    for entity in entry.entities:
        yield entity, EntityRole.EXPLICIT, None
    for subject, predicate, target in entry.relations:
        yield target, EntityRole.EXPLICIT, predicate
        yield subject, EntityRole.SUBJECT, predicate


def subject_of(entry: IndexEntry, text: Sequence[TextToken]) -> str | None:
    """What an entry with no title is about: the name that it opens with."""
    if entry.title or entry.thread is not None:
        return None
    first = next(mentions(text[:14]), None)
    if first and first.start <= 1 and (" " in first.name or _is_described(text[first.end :])):
        return first.name
    return None


def _is_described(rest: Sequence[TextToken]) -> bool:
    """Any first word has a capital, so one word alone is a name only in "Redis is ..."."""
    return bool(rest) and rest[0].raw in ("is", "was", "has", "(")


def roles_of(entry: IndexEntry, text: Sequence[TextToken]) -> dict[str, int]:
    # A single word needs no posting of its own: the text index has it.
    roles: dict[str, int] = {m.name: EntityRole.MENTION for m in mentions(text) if " " in m.name}
    if subject := subject_of(entry, text):
        roles[subject] = EntityRole.SUBJECT
    for entity, role, _ in explicit_entities(entry):
        name = entity_name(entity)
        roles[name] = max(role, roles.get(name, 0))
    if entry.title:
        full, short = title_names(entry.title)
        roles[short] = EntityRole.SUBJECT
        roles[full] = EntityRole.TITLE
    roles.pop("", None)
    return roles


def _prefixes(roles: dict[str, int]) -> list[str]:
    """The first two words of each name that is explicit, not detected in the text."""
    mention = EntityRole.MENTION
    return [" ".join(name.split()[:2]) for name, role in roles.items() if role > mention]


class EntityGraph:
    def __init__(self, words: Postings) -> None:
        self._words = words
        self._names = Postings()
        self._prefixes: Counter[str] = Counter()

    def count_shared(self, visible: Mask) -> int:
        """How many entities link two or more of the visible entries."""
        return self._names.count_shared(visible)

    def add(self, slot: int, roles: dict[str, int]) -> None:
        self._names.add(slot, roles)
        for prefix in _prefixes(roles):
            self._prefixes[prefix] += 1

    def remove(self, slot: int, roles: dict[str, int]) -> None:
        self._names.remove(slot, roles)
        for prefix in _prefixes(roles):
            self._prefixes[prefix] -= 1
            if not self._prefixes[prefix]:
                del self._prefixes[prefix]

    def view(self, visible: Mask) -> "GraphView":
        return GraphView(self._words, self._names, self._prefixes.keys(), visible)


def uses_capitals(text: Sequence[TextToken]) -> bool:
    """Whether the text capitalises names."""
    return any(token.capital and token.terms for token in text[1:])


def looks_like_name(span: Sequence[TextToken]) -> bool:
    return any(token.capital or token.identifier for token in span)


class GraphView:
    """The graph as one query may see it."""

    def __init__(self, words: Postings, names: Postings, prefixes: Set[str], visible: Mask) -> None:
        self._words, self._names, self._prefixes, self._visible = words, names, prefixes, visible
        # A small index says little about how common a name is, so it counts as a larger one.
        self._size = max(int(np.count_nonzero(visible)), 200) + 1
        self._cache: dict[str, EntityPostings] = {}

    def explicit_in(self, text: Sequence[TextToken]) -> Iterator[Mention]:
        """The titles and explicit entities in a text, ignoring case. The longest match wins."""
        positions = [i for i, token in enumerate(text) if token.folded]
        words = [text[i].folded for i in positions]
        reached = 0
        prefixes = self._prefixes
        for first, (word, following) in enumerate(zip(words, [*words[1:], ""], strict=False)):
            pair = f"{word} {following}"
            if " " in word or " " in following:
                pair = " ".join(pair.split()[:2])
            if not (longer := pair in prefixes) and word not in prefixes:
                continue
            furthest = min(first + (_MAX_NAME_WORDS if longer else 1), len(words))
            shortest = first + 1 if word in STOP_WORDS else first
            for last in range(furthest, max(shortest, reached), -1):
                name = " ".join(words[first:last])
                if name in self._names and self._is_explicit(name):
                    yield Mention(name, positions[first], positions[last - 1] + 1)
                    reached = last
                    break

    def _is_explicit(self, name: str) -> bool:
        return self._names.has_above(name, EntityRole.MENTION.value, self._visible)

    def detected_in(self, text: Sequence[TextToken]) -> list[Mention]:
        """The entities detected by spelling. With no capitals, any rare word may be one."""
        found = list(mentions(text))
        if not uses_capitals(text):
            found += [
                Mention(token.folded, i, i + 1)
                for i, token in enumerate(text[:200])
                if len(token.terms) == 1
                and token.folded.isalpha()
                and len(self.postings_of(token.folded).slots) <= _MAX_RARE_POSTINGS
            ]
        return found

    def postings_of(self, name: str) -> EntityPostings:
        if name not in self._cache:
            slots, roles = self._names.find(name, self._visible)
            if " " not in name and (term := terms(name)):
                plain = self._words.find(term[0], self._visible)[0]
                if len(slots):
                    plain = plain[~np.isin(plain, slots, kind="table")]
                slots = np.concatenate([slots, plain])
                roles = np.concatenate([roles, np.full(len(plain), EntityRole.MENTION.value)])
            specificity = math.log(self._size / max(len(slots), 2)) / math.log(self._size / 2)
            self._cache[name] = EntityPostings(slots, roles, specificity)
        return self._cache[name]
