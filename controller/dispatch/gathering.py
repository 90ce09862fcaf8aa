"""Batches and joins: events that wait for others before they make a task."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from pydantic_core import from_json, to_json

from blackboard.model.limits import MIB
from blackboard.model.triggers import MAX_EVENTS, Trigger
from controller.dispatch.chains import ChainStep, Descent

BATCH_BYTES = 4 * MIB
"""A batch goes once its events hold this much, since a task is handed over in one piece."""


class Waking(NamedTuple):
    """What a task needs to know of an event. It holds no content.

    Retention reads the stored form, and expects `seq` first and `descent` last.
    """

    seq: int
    time: int
    subject: str
    """A digest, as `topic` is."""
    topic: str
    observation: int
    promotion: str
    """Its topic id and value key, if it is a promotion."""
    addressed: bool
    size: int
    """The bytes of its content, if it joins a batch."""
    descent: Descent


@dataclass(slots=True)
class Gathering:
    """Events by their place: the order of arrival in a batch, the condition in a join."""

    members: dict[int, Waking] = field(default_factory=dict)
    _size: int = field(init=False)
    """The bytes of a batch's content."""

    def __post_init__(self) -> None:
        self._size = sum(member.size for member in self.members.values())

    def encode(self) -> bytes:
        return to_json(list(self.members.items()))

    @classmethod
    def decode(cls, stored: bytes) -> "Gathering":
        members = {}
        for place, (*fields, (chain, allowance, line)) in from_json(stored):
            descent = Descent(chain, allowance, [ChainStep(*link) for link in line])
            members[place] = Waking._make([*fields, descent])
        return cls(members)

    def empty(self) -> list[Waking]:
        """Takes all its events out, oldest first."""
        by_seq = {member.seq: member for member in self.members.values()}
        self.members.clear()
        self._size = 0
        return [by_seq[seq] for seq in sorted(by_seq)]

    def deadline(self, trigger: Trigger) -> int | None:
        """When a batch is sent as it is, or a join has nothing left that could count."""
        if trigger.within is None or not self.members:
            return None
        times = (member.time for member in self.members.values())
        return (max if trigger.is_join else min)(times) + _window(trigger.within)

    def add_to_batch(self, trigger: Trigger, waking: Waking) -> list[Sequence[Waking]]:
        """The batches that are now complete."""
        complete: list[Sequence[Waking]] = []
        first = self.members.get(0)
        if first and trigger.within and waking.time > first.time + _window(trigger.within):
            complete.append(self.empty())
        place = len(self.members)
        if trigger.latest_only:
            same = (at for at, member in self.members.items() if member.topic == waking.topic)
            place = next(same, place)
            if place in self.members:
                waking = waking._replace(time=self.members[place].time)
                self._size -= self.members[place].size
        self.members[place] = waking
        self._size += waking.size
        if len(self.members) >= (trigger.batch or MAX_EVENTS) or self._size >= BATCH_BYTES:
            complete.append(self.empty())
        return complete

    def add_to_join(
        self, trigger: Trigger, waking: Waking, conditions: Iterable[int]
    ) -> list[Sequence[Waking]]:
        """The join, if it is now complete. The newest event stands for each condition."""
        if trigger.within is not None:
            oldest = waking.time - _window(trigger.within)
            self.members = {at: m for at, m in self.members.items() if m.time >= oldest}
        self.members.update(dict.fromkeys(conditions, waking))
        return [self.empty()] if len(self.members) == len(trigger.conditions) else []


def _window(seconds: float) -> int:
    return round(seconds * 1_000_000)
