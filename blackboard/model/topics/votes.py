"""A topic's current says: which observation stands for each source."""

from collections.abc import Iterable, Iterator
from enum import IntEnum
from functools import lru_cache
from typing import Any, NamedTuple

from blackboard.model.values import digest

_LINK_CHARS = 12


class Provenance(IntEnum):
    """How a source came by what it says."""

    FIRST = 0
    DERIVED = 1
    """It cites something other than this very statement."""
    REPEATED = 2
    """It cites the same statement, or restates the promotion that woke it."""


class Vote(NamedTuple):
    """What weighing needs of an observation. It holds no text but the source's name."""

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
    """What else it may share with other says: an origin, a group, or the roots of what it cites."""
    hand: Provenance = Provenance.FIRST


@lru_cache(maxsize=16_384)
def link(kind: str, name: str) -> str:
    """A token that two says have in common when they share a source, a group or an origin."""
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
    """The says that stand, oldest first.

    A source has one value, or under `many` one say for each value. Beside it, the source may
    have ruled out any number of values.
    """

    __slots__ = ("_by_slot", "many")

    def __init__(self, many: bool, standing: Iterable[Vote] = ()) -> None:
        self.many = many
        self._by_slot: dict[str | tuple[str, str], Vote] = {}
        for say in standing:
            self._by_slot[self._slot(say)] = say

    def __len__(self) -> int:
        return len(self._by_slot)

    def __iter__(self) -> Iterator[Vote]:
        return iter(self._by_slot.values())

    def _slot(self, say: Vote) -> str | tuple[str, str]:
        return (say.source, say.key) if self.many or say.refutes else say.source

    def add(self, say: Vote) -> list[Vote] | None:
        """Gives the says that this one replaces, or None when an earlier one outranks it."""
        slots = self._by_slot
        own = slots.get(say.source)
        replaced = [own] if own and (not say.refutes or own.key == say.key) else []
        if same_value := slots.get((say.source, say.key)):
            replaced.append(same_value)
        for old in replaced:
            if _outranks(old, say):
                return None
        for old in replaced:
            del slots[self._slot(old)]
        slots[self._slot(say)] = say
        return replaced

    def remove(self, seq: int, source: str, key: str) -> Vote | None:
        """Takes out an observation, if it stands. The source's earlier ones do not come back."""
        for slot in (source, (source, key)):
            say = self._by_slot.get(slot)
            if say is not None and say.seq == seq:
                return self._by_slot.pop(slot)
        return None


def _outranks(old: Vote, new: Vote) -> bool:
    # A source that repeats a finding which it helped to promote must not undo its own evidence.
    repeats = new.hand > old.hand and (new.key, new.refutes) == (old.key, old.refutes)
    return repeats or old.observed > new.observed
