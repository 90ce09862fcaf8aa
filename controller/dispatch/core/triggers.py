"""Finds the triggers that an event matches. Triggers that do not match add no cost."""

import math
from collections import Counter
from collections.abc import Callable, Container, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Any, NamedTuple

from blackboard.model.agent_versions import OlderTrigger
from blackboard.model.aliases import NO_ALIASES
from blackboard.model.dispatch_records import StoredAgent
from blackboard.model.events import Event, is_erased, types_matching
from blackboard.model.explanations import ReasonCode
from blackboard.model.names import NameKind, squeezed
from blackboard.model.patterns import literal_parts
from blackboard.model.triggers import Condition, Trigger
from blackboard.model.values import digest, value_key
from controller.failures import Blame

TRIGGER_KEY_LENGTH = 16
TICK_EVENT = "timer.fired"
_NAME_FIELDS: dict[str, NameKind] = {"subject": "subject", "attribute": "attribute"}


@dataclass(frozen=True, slots=True, eq=False)
class AgentTrigger:
    key: str
    """A digest of the agent and what the trigger waits for. Renaming the handler keeps it."""
    agent: StoredAgent
    trigger: Trigger
    order: int
    age: int = 0
    """How many of the agent's versions are newer than the newest that has it."""
    last_seq: float = math.inf

    def blame(self) -> Blame:
        return Blame("trigger", self.key, f'"{self.trigger.handler}" of "{self.agent.name}"')

    def accepts(self, event: Event, writer: str | None) -> bool:
        """Whether the event may wake this agent, apart from the trigger's conditions."""
        return self.refusal(event, writer) is None

    def refusal(self, event: Event, writer: str | None) -> ReasonCode | None:
        agent = self.agent
        if event.seq <= agent.since:
            return "before_start"
        if event.seq > self.last_seq:
            return "no_task"
        if is_erased(event):
            return "erased"
        if not agent.rights.may_read_event(event):
            return "private"
        if event.more("wake") is False:
            return "quiet"
        if (addressee := event.more("to")) is not None:
            return None if addressee == agent.name else "addressed"
        return None if writer != agent.name or self.trigger.own_writes else "own_write"

    def gives_way_to(self, other: "AgentTrigger") -> bool:
        """Whether the other is this one as a newer version has changed it, for events of both."""
        own, theirs = self.trigger, other.trigger
        return (
            other.age < self.age
            and (other.agent.name, theirs.handler) == (self.agent.name, own.handler)
            and (theirs.conditions == own.conditions or not own.is_join)
        )


class TriggerMatch(NamedTuple):
    target: AgentTrigger
    conditions: list[int]
    """The positions of the conditions that the event meets."""


class _Selector(NamedTuple):
    """The part of an event to look up: a field, or a prefix or suffix of one."""

    field: str
    start: int | None = None
    stop: int | None = None

    def select(self, event: Event) -> str | None:
        if self.field == "value":
            return value_key(event.value)
        text: str | None = getattr(event, self.field)
        return text and _index_form(self.field, text)[self.start : self.stop]


def _index_form(field: str, text: str) -> str:
    return squeezed(text) if field in _NAME_FIELDS else text


_MATCH_ALL = _Selector("type", 0, 0), ""
_ConditionsByText = dict[str | None, list[tuple[AgentTrigger, int]]]


class TriggerIndex:
    """A board's triggers, with each condition indexed under its rarest term."""

    def __init__(self, agents: Iterable[StoredAgent]) -> None:
        self.agents = {agent.name: agent for agent in agents}
        self.aliases = NO_ALIASES
        self.by_key = _key_triggers(self.agents.values())
        self._by_type: dict[str, dict[_Selector, _ConditionsByText]] = {}
        conditions = [
            (target, position, condition)
            for target in self.by_key.values()
            for position, condition in enumerate(target.trigger.conditions)
        ]
        self._with_values = {
            type for *_, each in conditions if each.values for type in types_matching(each.type)
        }
        counts = Counter(term for *_, condition in conditions for term in _terms(condition))
        for target, position, condition in conditions:
            selector, text = min(_terms(condition), key=counts.__getitem__, default=_MATCH_ALL)
            for event_type in types_matching(condition.type):
                by_text = self._by_type.setdefault(event_type, {}).setdefault(selector, {})
                by_text.setdefault(text, []).append((target, position))

    def listens_for(self, event_type: str) -> bool:
        return event_type in self._by_type or event_type == TICK_EVENT

    def filters_values(self, event_type: str) -> bool:
        return event_type in self._with_values

    def match(
        self,
        event: Event,
        writer: str | None,
        is_value: Callable[[Any], bool] | None = None,
        skipped: Container[str] = (),
    ) -> list[TriggerMatch]:
        """Returns matches in the triggers' order. `writer` made the change behind the event.

        `is_value` tells whether a value is one finding with the event's, if others can be.
        `skipped` has the keys of the triggers to leave out.
        """
        if event.type == TICK_EVENT:
            scheduled = self.by_key.get(event.more("trigger"))
            if scheduled is None or event.seq > scheduled.last_seq:
                return []
            return [TriggerMatch(scheduled, [])]
        met: dict[AgentTrigger, list[int]] = {}
        for selector, by_text in self._by_type.get(event.type, {}).items():
            candidates: Iterable[tuple[AgentTrigger, int]]
            if is_value is not None and selector.field == "value":
                candidates = chain.from_iterable(by_text.values())
            elif self.aliases and (kind := _NAME_FIELDS.get(selector.field)):
                joined = self.aliases.joined(kind, getattr(event, kind) or "")
                texts = {squeezed(name)[selector.start : selector.stop] for name in joined}
                candidates = chain.from_iterable(by_text.get(text, ()) for text in texts)
            else:
                candidates = by_text.get(selector.select(event), ())
            for target, position in candidates:
                condition = target.trigger.conditions[position]
                if target.key in skipped:
                    continue
                try:
                    passes = condition.passes(event, is_value, self.aliases)
                    if passes and target.accepts(event, writer):
                        met.setdefault(target, []).append(position)
                except Exception:
                    with target.blame():
                        raise
        kept = [each for each in met if not (each.age and any(map(each.gives_way_to, met)))]
        return [TriggerMatch(each, met[each]) for each in sorted(kept, key=lambda each: each.order)]


def _terms(condition: Condition) -> Iterator[tuple[_Selector, str]]:
    """Yields selectors, each with the text that it selects in any event meeting the condition."""
    for field in ("subject", "attribute", "source", "namespace"):
        if (pattern := getattr(condition, field)) is not None:
            first, *rest = (_index_form(field, part) for part in literal_parts(pattern))
            if not rest:
                yield _Selector(field), first
                continue
            if first:
                yield _Selector(field, None, len(first)), first
            if rest[-1]:
                yield _Selector(field, -len(rest[-1])), rest[-1]
    if len(condition.value_keys) == 1:
        yield _Selector("value"), next(iter(condition.value_keys))


def _key_triggers(agents: Iterable[StoredAgent]) -> dict[str, AgentTrigger]:
    by_key: dict[str, AgentTrigger] = {}
    duplicates: Counter[str] = Counter()
    for agent in agents:
        newest = [OlderTrigger(trigger, age=0) for trigger in agent.spec.triggers]
        for trigger, age, last_seq in (*newest, *agent.older):
            duplicates[identity := f"{agent.name}\n{trigger.awaited}"] += 1
            key = digest(f"{identity}{duplicates[identity]}".encode(), TRIGGER_KEY_LENGTH)
            by_key[key] = AgentTrigger(key, agent, trigger, len(by_key), age, last_seq)
    return by_key
