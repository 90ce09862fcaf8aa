"""From the events that met a trigger to tasks."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from pydantic_core import from_json, to_json

from blackboard.model.events import Event
from blackboard.model.rights import is_private
from blackboard.model.settings import DispatchSettings
from blackboard.model.triggers import Trigger
from blackboard.model.values import digest, subject_id, topic_id, value_key
from controller.dispatch.chains import ChainStep, Descent, stop_for
from controller.dispatch.gathering import Gathering, Waking
from controller.dispatch.matching import Armed, Match
from namespaces.stores.log import LogEntry
from namespaces.stores.tasks import NewTask

_ALARMS = ("task.parked", "breaker.opened", "breaker.closed")


def writer_of(entry: LogEntry) -> str | None:
    if entry.type == "observation.added" and entry.observation is not None:
        return entry.observation.source
    return entry.source


def waking_for(
    entry: LogEntry, event: Event, matches: Sequence[Match], parents: Mapping[str, bytes]
) -> Waking | None:
    """`parents` has the records of the tasks in which entries were written."""
    descent: Descent | None = Descent.root(entry.chain)
    if (record := parents.get(str(entry.task))) is not None:
        parent = from_json(record)
        line = [ChainStep(*link) for link in from_json(parent["line"])]
        descent = Descent(entry.chain, parent["allowance"], line)
        if entry.type in _ALARMS:
            descent = descent.after_alarm()
    if descent is None:
        return None
    # An event about something other than a topic has that record stand in for one.
    subject = event.subject or event.more("run") or event.id or event.type
    topic = topic_id(str(subject), event.attribute or "")
    return Waking(
        entry.seq,
        entry.time,
        subject_id(str(subject)),
        topic,
        0 if is_private(event.namespace or "") else entry.observation_seq,
        topic + value_key(event.value) if event.type == "finding.promoted" else "",
        event.more("to") is not None and event.more("trigger") is None,
        _size(entry, event) if any(match.armed.trigger.is_batch for match in matches) else 0,
        descent,
    )


def _size(entry: LogEntry, event: Event) -> int:
    """Redis hands over the entry's whole observation, and the gateway the event."""
    return max(len(to_json(entry.observation)), len(to_json(event)))


def gathering_key(armed: Armed, waking: Waking) -> str | None:
    if armed.trigger.is_join:
        return armed.key + waking.subject
    return armed.key if armed.trigger.is_batch else None


@dataclass(slots=True)
class Complete:
    """All the events of one task."""

    agent: str
    trigger: Trigger
    wakings: Sequence[Waking]

    @property
    def deepest(self) -> Waking:
        return max(self.wakings, key=lambda waking: (len(waking.descent.line), waking.seq))


@dataclass(slots=True)
class Gatherer:
    gatherings: dict[str, Gathering]
    complete: list[Complete] = field(default_factory=list)

    def add(self, waking: Waking, matches: Sequence[Match]) -> None:
        handlers: set[tuple[str, str]] = set()
        for armed, conditions in matches:
            name, trigger = armed.agent.name, armed.trigger
            done: list[Sequence[Waking]] = []
            if (key := gathering_key(armed, waking)) is None:
                # One function under two overlapping triggers runs once for an event.
                if (name, trigger.handler) not in handlers:
                    handlers.add((name, trigger.handler))
                    done = [[waking]]
            elif trigger.is_join:
                done = self.gatherings[key].add_to_join(trigger, waking, conditions)
            else:
                done = self.gatherings[key].add_to_batch(trigger, waking)
            self.complete += [Complete(name, trigger, wakings) for wakings in done]

    def close(self, key: str, agent: str, trigger: Trigger) -> None:
        """Ends a gathering early: a batch goes as it is, and half a join lapses."""
        wakings = self.gatherings[key].empty()
        if wakings and trigger.is_batch:
            self.complete.append(Complete(agent, trigger, wakings))


def task_for(complete: Complete, spawned: dict[str, int], settings: DispatchSettings) -> NewTask:
    """The task, parked if a breaker says so. One that is not is counted in `spawned`."""
    trigger, deepest, last = complete.trigger, complete.deepest, complete.wakings[-1]
    chain, allowance, before = deepest.descent
    line = [*before, ChainStep(complete.agent, deepest.topic, deepest.seq)]
    task = NewTask(
        agent=complete.agent,
        handler=trigger.handler,
        priority=trigger.priority,
        seqs=" ".join([str(waking.seq) for waking in complete.wakings]),
        chain=chain,
        line=to_json(line).decode(),
        allowance=allowance,
    )
    if last.observation:
        task["observation"] = last.observation
    if promotions := " ".join([w.promotion for w in complete.wakings if w.promotion]):
        task["promotions"] = promotions
    if last.addressed:
        task["addressed"] = True
    if trigger.serial is not None:
        scope = {"subject": last.subject, "topic": last.topic, "all": ""}[trigger.serial]
        task["lane"] = _key(complete, "" if trigger.is_batch else scope)
    if trigger.schedule is not None:
        task["latest"] = _key(complete, trigger.schedule.model_dump_json())
    elif trigger.latest_only and not trigger.is_batch:
        task["latest"] = _key(complete, last.subject if trigger.is_join else last.topic)
    if stop := stop_for(line, spawned.get(allowance, 0), trigger.max_rounds, settings):
        task["breaker"], task["why"] = stop.breaker, stop.why
        if stop.cycle:
            task["cycle"] = stop.cycle
    else:
        spawned[allowance] = spawned.get(allowance, 0) + 1
    return task


def _key(complete: Complete, scope: str) -> str:
    return digest(f"{complete.agent}\n{complete.trigger.handler}\n{scope}".encode(), 20)
