"""Votes: each source's current observations on a topic."""

from collections.abc import Collection, Iterable, Iterator
from enum import IntEnum
from functools import lru_cache
from typing import Any, NamedTuple

from blackboard.model.observations import ABSTENTION_KEY
from blackboard.model.values import digest

_LINK_CHARS = 12


class Provenance(IntEnum):
    """Where a vote's information comes from. The numbers are stored."""

    ORIGINAL = 0
    DERIVED = 1
    """It cites something other than this very statement."""
    REPEATED = 2
    """It cites the same statement, or restates the promotion that woke it."""


class Vote(NamedTuple):
    """What weighing needs of an observation."""

    seq: int
    source: str
    key: str
    """The `value_key` of its own wording, before any merge."""
    confidence: float | None = None
    refutes: bool = False
    observed: int = 0
    number: float | None = None
    """Its value, if that is a number."""
    group: str | None = None
    links: tuple[str, ...] = ()
    """What else it may share with other votes: an origin, a group, or its citations' roots."""
    provenance: Provenance = Provenance.ORIGINAL
    shown: tuple[str, ...] = ()
    """Keys of other wordings on the topic that its source read. To agree with one is an echo."""
    text: str = ""
    """The start of its value, if that is text."""
    items: "tuple[Vote, ...] | None" = None
    """For a whole list: a vote for each item, whose `seq` is its `item_ref`."""
    given: tuple[str, ...] = ()
    """The ids of its premises."""
    since: int = 0
    """On a topic with a ruling: the seq at which its source first said this, if it repeats it."""

    def repeats(self, old: "Vote") -> bool:
        return (self.source, self.key, self.refutes) == (old.source, old.key, old.refutes)

    @property
    def is_independent(self) -> bool:
        """It supports one value at first hand, and has nothing in common with any other vote."""
        if self.refutes or self.links or self.provenance or self.shown or self.given:
            return False
        return self.items is None and self.key != ABSTENTION_KEY


@lru_cache(maxsize=16_384)
def link(kind: str, name: str) -> str:
    """A token that two votes have in common when they share a source, a group or an origin."""
    return digest(f"{kind}:{name}".encode(), _LINK_CHARS)


def number_in(value: Any) -> float | None:
    """The value as a number. Numerals in text count, since an imported file's cells are text."""
    if isinstance(value, str):
        if value[:1].isalpha() or len(value) > 40 or "_" in value:
            return None
        if not value.rstrip()[-1:].isdigit():
            return None
    elif isinstance(value, bool) or not isinstance(value, int | float):
        return None
    try:
        number = float(value)
    except (ValueError, OverflowError):
        return None
    return number if abs(number) != float("inf") else None


class CurrentVotes:
    """A topic's current votes, oldest first.

    A source votes for one value, or under `many` for several. It may also refute any number.
    A list is one vote, and replaces all that its source supported.
    """

    __slots__ = ("_by_slot", "many")

    def __init__(self, many: bool, votes: Iterable[Vote] = ()) -> None:
        self.many = many
        self._by_slot: dict[str | tuple[str, str], Vote] = {}
        for vote in votes:
            self._by_slot[self._slot(vote)] = vote

    def __len__(self) -> int:
        return len(self._by_slot)

    def __iter__(self) -> Iterator[Vote]:
        return iter(self._by_slot.values())

    def __contains__(self, vote: object) -> bool:
        return isinstance(vote, Vote) and self._by_slot.get(self._slot(vote)) == vote

    def without(self, sources: Collection[str]) -> "CurrentVotes":
        """The votes of all other sources."""
        if not sources:
            return self
        return CurrentVotes(self.many, (vote for vote in self if vote.source not in sources))

    def sources(self) -> Iterator[str]:
        return (vote.source for vote in self)

    def add_first_of_source(self, vote: Vote) -> bool:
        """A fast `add`, if all votes support one value each. False if its source has a vote."""
        return self._by_slot.setdefault(vote.source, vote) is vote

    def answer_of(self, source: str) -> Vote | None:
        """The source's one supporting vote. Under `many`, only its list."""
        return self._by_slot.get(source)

    def in_place_of(self, vote: Vote) -> Vote | None:
        """The current vote of the same source whose place this one would take."""
        return self._by_slot.get(self._slot(vote))

    def _slot(self, vote: Vote) -> str | tuple[str, str]:
        is_one_of_several = vote.refutes or (self.many and vote.items is None)
        return (vote.source, vote.key) if is_one_of_several else vote.source

    def add(self, vote: Vote) -> list[Vote] | None:
        """Returns the votes that this one replaces, or None if an earlier one takes precedence."""
        slots = self._by_slot
        own = slots.get(vote.source)
        replaced = [own] if own and (not vote.refutes or own.key == vote.key) else []
        if self.many and vote.items is not None:
            replaced = [old for old in self if old.source == vote.source and not old.refutes]
        elif self.many and vote.key != ABSTENTION_KEY:
            replaced = []  # It adds to its source's list.
        if same_value := slots.get((vote.source, vote.key)):
            replaced.append(same_value)
        for old in replaced:
            if _takes_precedence(old, vote):
                return None
        for old in replaced:
            del slots[self._slot(old)]
        slots[self._slot(vote)] = vote
        return replaced

    def remove(self, vote: Vote) -> Vote | None:
        """Removes and returns a vote, if it is current. Earlier ones do not become current."""
        current = self._by_slot.get(slot := self._slot(vote))
        return self._by_slot.pop(slot) if current and current.seq == vote.seq else None


def _takes_precedence(old: Vote, new: Vote) -> bool:
    # A source that repeats a finding which it helped to promote must not undo its own evidence.
    repeats = new.provenance > old.provenance and (new.key, new.refutes) == (old.key, old.refutes)
    return repeats or old.observed > new.observed
