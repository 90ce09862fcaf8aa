"""Which entries name which entities, and so which entries lead to which."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from blackboard.recall.columns import Mask, Slots
from blackboard.recall.entry import IndexEntry
from blackboard.recall.names import Mention, mentions, name_of, title_names
from blackboard.recall.postings import Postings
from blackboard.recall.words import STOP_WORDS, Token, terms

_LONGEST_NAME = 12
_RARE = 50


class Role(IntEnum):
    """What an entity is to an entry."""

    MENTION = 1
    GIVEN = 2
    SUBJECT = 3
    """The subject of one of its relations, or the short form of its title."""
    TITLE = 4


@dataclass(frozen=True, slots=True)
class Holders:
    """The visible entries that have an entity."""

    slots: Slots
    roles: NDArray[np.intp]
    specificity: float
    """1 for an entity that two entries share, falling towards 0 for one that all have."""

    @property
    def is_specific(self) -> bool:
        return len(self.slots) > 0 and self.specificity > 0.4


def stated(entry: IndexEntry) -> Iterator[tuple[str, Role, str | None]]:
    """The entities that the writer gave, each with its role and the relation that leads to it."""
    for entity in entry.entities:
        yield entity, Role.GIVEN, None
    for subject, predicate, target in entry.relations:
        yield target, Role.GIVEN, predicate
        yield subject, Role.SUBJECT, predicate


def subject_of(entry: IndexEntry, text: Sequence[Token]) -> str | None:
    """What an entry with no title is about: the name that it opens with."""
    if entry.title or entry.thread is not None:
        return None
    first = next(mentions(text[:14]), None)
    if first and first.start <= 1 and (" " in first.name or _is_described(text[first.end :])):
        return first.name
    return None


def _is_described(rest: Sequence[Token]) -> bool:
    """Any first word has a capital, so one word alone is a name only in "Redis is ..."."""
    return bool(rest) and rest[0].written in ("is", "was", "has", "(")


def _roles(entry: IndexEntry, text: Sequence[Token]) -> dict[str, int]:
    # A single word needs no posting of its own: the text index has it.
    roles: dict[str, int] = {m.name: Role.MENTION for m in mentions(text) if " " in m.name}
    if opening := subject_of(entry, text):
        roles[opening] = Role.SUBJECT
    for entity, role, _ in stated(entry):
        name = name_of(entity)
        roles[name] = max(role, roles.get(name, 0))
    if entry.title:
        full, short = title_names(entry.title)
        roles[short] = Role.SUBJECT
        roles[full] = Role.TITLE
    roles.pop("", None)
    return roles


def _openings(roles: dict[str, int]) -> Iterator[str]:
    """The first two words of each name that was given rather than found."""
    return (" ".join(name.split()[:2]) for name, role in roles.items() if role > Role.MENTION)


class Graph:
    def __init__(self, words: Postings) -> None:
        self._words = words
        self._names = Postings()
        self._openings: Counter[str] = Counter()

    def count_shared(self, visible: Mask) -> int:
        """How many entities link two or more of the visible entries."""
        return self._names.count_shared(visible)

    def add(self, slot: int, entry: IndexEntry, text: Sequence[Token]) -> None:
        roles = _roles(entry, text)
        self._names.add(slot, roles)
        for opening in _openings(roles):
            self._openings[opening] += 1

    def remove(self, slot: int, entry: IndexEntry, text: Sequence[Token]) -> None:
        roles = _roles(entry, text)
        self._names.remove(slot, roles)
        for opening in _openings(roles):
            self._openings[opening] -= 1
            if not self._openings[opening]:
                del self._openings[opening]

    def view(self, visible: Mask) -> "View":
        return View(self._words, self._names, self._openings.keys(), visible)


def is_cased(text: Sequence[Token]) -> bool:
    """Whether its writer gives names capitals."""
    return any(token.capital and token.terms for token in text[1:])


def looks_named(span: Sequence[Token]) -> bool:
    return any(token.capital or token.identifier for token in span)


class View:
    """The graph as one query may see it."""

    def __init__(self, words: Postings, names: Postings, openings: Set[str], visible: Mask) -> None:
        self._words, self._names, self._openings, self._visible = words, names, openings, visible
        # A small index says little about how common a name is, so it counts as a larger one.
        self._size = max(int(np.count_nonzero(visible)), 200) + 1
        self._holders: dict[str, Holders] = {}

    def given_in(self, text: Sequence[Token]) -> Iterator[Mention]:
        """The titles and given entities that occur in a text, in any case. The longest wins."""
        places = [at for at, token in enumerate(text) if token.folded]
        words = [text[at].folded for at in places]
        reached = 0
        for first, word in enumerate(words):
            if " " in word:
                longer = " ".join(word.split()[:2]) in self._openings
            else:
                following = words[first + 1].partition(" ")[0] if first + 1 < len(words) else ""
                longer = f"{word} {following}" in self._openings
            if not longer and word not in self._openings:
                continue
            furthest = min(first + (_LONGEST_NAME if longer else 1), len(words))
            shortest = first + 1 if word in STOP_WORDS else first
            for last in range(furthest, max(shortest, reached), -1):
                name = " ".join(words[first:last])
                if name in self._names and self._is_given(name):
                    yield Mention(name, places[first], places[last - 1] + 1)
                    reached = last
                    break

    def _is_given(self, name: str) -> bool:
        return self._names.has_above(name, Role.MENTION.value, self._visible)

    def found_in(self, text: Sequence[Token]) -> list[Mention]:
        """The entities that a text's spelling shows. With no capitals, any rare word may be one."""
        found = list(mentions(text))
        if not is_cased(text):
            found += [
                Mention(token.folded, at, at + 1)
                for at, token in enumerate(text[:200])
                if len(token.terms) == 1
                and token.folded.isalpha()
                and len(self.holders(token.folded).slots) <= _RARE
            ]
        return found

    def holders(self, name: str) -> Holders:
        if name not in self._holders:
            slots, roles = self._names.find(name, self._visible)
            if " " not in name and (term := terms(name)):
                plain = self._words.find(term[0], self._visible)[0]
                if len(slots):
                    plain = plain[~np.isin(plain, slots, kind="table")]
                slots = np.concatenate([slots, plain])
                roles = np.concatenate([roles, np.full(len(plain), Role.MENTION.value)])
            specificity = math.log(self._size / max(len(slots), 2)) / math.log(self._size / 2)
            self._holders[name] = Holders(slots, roles, specificity)
        return self._holders[name]
