"""Which triggers an event meets. The cost does not grow with the triggers that it does not."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from blackboard.model.events import Event, is_erased, types_matching
from blackboard.model.patterns import pieces
from blackboard.model.triggers import Condition, Trigger
from blackboard.model.values import digest, value_key
from namespaces.stores.agents import StoredAgent

TRIGGER_KEY_CHARS = 16
TICK = "timer.fired"


@dataclass(frozen=True, slots=True, eq=False)
class Armed:
    """A trigger of an agent."""

    key: str
    """Stays the same while what it waits for does, whatever its handler is called."""
    agent: StoredAgent
    trigger: Trigger
    order: int


class Match(NamedTuple):
    armed: Armed
    conditions: list[int]
    """The positions of the trigger's conditions that the event meets."""


class _Probe(NamedTuple):
    """A part of an event to look up: a field, or its first or last characters."""

    field: str
    start: int | None = None
    stop: int | None = None

    def of(self, event: Event) -> str | None:
        if self.field == "value":
            return value_key(event.value)
        text: str | None = getattr(event, self.field)
        return text and text[self.start : self.stop]


_ANY = _Probe("type", 0, 0)


def _anchors(condition: Condition) -> Iterator[tuple[_Probe, str]]:
    """Look-ups that every event which meets the condition answers."""
    for field in ("subject", "attribute", "source", "namespace"):
        if (pattern := getattr(condition, field)) is not None:
            first, *rest = pieces(pattern)
            if not rest:
                yield _Probe(field), first
                continue
            if first:
                yield _Probe(field, None, len(first)), first
            if rest[-1]:
                yield _Probe(field, -len(rest[-1])), rest[-1]
    if len(condition.value_keys) == 1:
        yield _Probe("value"), next(iter(condition.value_keys))


def _arm(agents: Iterable[StoredAgent]) -> dict[str, Armed]:
    armed: dict[str, Armed] = {}
    twins: Counter[str] = Counter()
    for agent in agents:
        for trigger in agent.spec.triggers:
            waits_for = trigger.model_dump_json(
                include={"conditions", "schedule", "batch", "within"}
            )
            twins[identity := f"{agent.name}\n{waits_for}"] += 1
            key = digest(f"{identity}{twins[identity]}".encode(), TRIGGER_KEY_CHARS)
            armed[key] = Armed(key, agent, trigger, len(armed))
    return armed


class Triggers:
    """All triggers of a board, each filed under its rarest anchor."""

    def __init__(self, agents: Iterable[StoredAgent]) -> None:
        self.agents = {agent.name: agent for agent in agents}
        self.by_key = _arm(self.agents.values())
        self._index: dict[str, dict[_Probe, dict[str | None, list[tuple[Armed, int]]]]] = {}
        conditions = [
            (armed, position, condition)
            for armed in self.by_key.values()
            for position, condition in enumerate(armed.trigger.conditions)
        ]
        crowd = Counter(anchor for *_, condition in conditions for anchor in _anchors(condition))
        for armed, position, condition in conditions:
            probe, text = min(_anchors(condition), key=crowd.__getitem__, default=(_ANY, ""))
            for kind in types_matching(condition.type):
                filed = self._index.setdefault(kind, {}).setdefault(probe, {})
                filed.setdefault(text, []).append((armed, position))

    def wants(self, kind: str) -> bool:
        return kind in self._index or kind == TICK

    def met_by(self, event: Event, writer: str | None) -> list[Match]:
        """`writer` made the change that the event tells of."""
        if event.type == TICK:
            ticking = self.by_key.get(event.more("trigger"))
            return [Match(ticking, [])] if ticking else []
        met: dict[Armed, list[int]] = {}
        for probe, filed in self._index.get(event.type, {}).items():
            for armed, position in filed.get(probe.of(event), ()):
                if armed.trigger.conditions[position].passes(event) and _is_for(
                    armed, event, writer
                ):
                    met.setdefault(armed, []).append(position)
        return [Match(armed, met[armed]) for armed in sorted(met, key=lambda armed: armed.order)]


def _is_for(armed: Armed, event: Event, writer: str | None) -> bool:
    agent, addressee = armed.agent, event.more("to")
    if event.seq <= agent.since or is_erased(event) or not agent.rights.may_read(event.namespace):
        return False
    if addressee is not None:
        return bool(addressee == agent.name)
    return writer != agent.name or armed.trigger.own_writes
