"""Builds a task from the events that matched a trigger."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from pydantic_core import from_json, to_json

from blackboard.model.dispatch_records import ChainStep, NewTask
from blackboard.model.events import Event
from blackboard.model.rights import is_private
from blackboard.model.triggers import Trigger
from blackboard.model.values import digest, subject_id, topic_id, value_key
from controller.dispatch.core.budget_breaker import TaskBudgets
from controller.dispatch.core.chains import Lineage
from controller.dispatch.core.loop_breaker import detect_loop

MAX_OTHER_HANDLERS = 20


class EventRef(NamedTuple):
    """What a task needs to know about an event: ids and digests, never content.

    It is stored as a JSON array, in which retention expects `seq` first and `lineage` last.
    """

    seq: int
    time: int
    subject: str
    topic: str
    observation: int
    promotion: str
    """For a promotion: the topic id and value key; then its finding's id, if that differs."""
    addressed: bool
    size: int
    """The bytes of its content, if it goes into a batch."""
    lineage: Lineage


def encode_refs(refs: Iterable[tuple[int, EventRef]]) -> bytes:
    """The stored form of an incomplete batch or join: its events, each with a position."""
    return to_json(list(refs))


def decode_refs(stored: bytes | None) -> list[tuple[int, EventRef]]:
    refs = []
    for position, (*fields, (chain, budget_key, causes)) in from_json(stored) if stored else ():
        lineage = Lineage(chain, budget_key, [ChainStep(*step) for step in causes])
        refs.append((position, EventRef._make([*fields, lineage])))
    return refs


def event_ref(event: Event, time: int, observation: int, size: int, lineage: Lineage) -> EventRef:
    # For an event that has no topic, the record that it concerns serves as one.
    subject = str(event.subject or event.more("run") or event.id or event.type)
    topic = topic_id(subject, event.attribute or "")
    return EventRef(
        seq=event.seq,
        time=time,
        subject=subject_id(subject),
        topic=topic,
        observation=0 if is_private(event.namespace or "") else observation,
        promotion=_promotion(topic, event) if event.type == "finding.promoted" else "",
        addressed=event.more("to") is not None and event.more("trigger") is None,
        size=size,
        lineage=lineage,
    )


def _promotion(topic: str, event: Event) -> str:
    wording, finding = topic + value_key(event.value), event.more("finding")
    return wording if finding in (None, wording) else f"{wording} {finding}"


class EventGroup(NamedTuple):
    """All the events of one task."""

    agent: str
    trigger: Trigger
    events: Sequence[EventRef]
    handlers: Sequence[str] = ()
    """All the agent's handlers that the last event matched."""

    @property
    def deepest(self) -> EventRef:
        """The event whose lineage the task inherits."""
        return max(self.events, key=lambda event: (len(event.lineage.causes), event.seq))

    def key(self, scope: str) -> str:
        """Identifies the tasks of this handler within a scope, such as a subject."""
        return digest(f"{self.agent}\n{self.trigger.handler}\n{scope}".encode(), 20)

    def latest_key(self) -> str | None:
        """Identifies the tasks of which a newer one replaces an older one, if there are such."""
        trigger, last = self.trigger, self.events[-1]
        if trigger.schedule is not None:
            return self.key(trigger.schedule.model_dump_json())
        if trigger.latest_only and not trigger.is_batch:
            return self.key(last.subject if trigger.is_join else last.topic)
        return None


def build_task(group: EventGroup, budgets: TaskBudgets, max_depth: int) -> NewTask:
    """Returns the task, marked as parked if a breaker stops it. A parked task spends no budget."""
    trigger, deepest, last = group.trigger, group.deepest, group.events[-1]
    causes = [*deepest.lineage.causes, ChainStep(group.agent, deepest.topic, deepest.seq)]
    task = NewTask(
        agent=group.agent,
        handler=trigger.handler,
        trigger=trigger.id,
        priority=trigger.priority,
        seqs=" ".join([str(event.seq) for event in group.events]),
        chain=deepest.lineage.chain,
        line=to_json(causes).decode(),
        allowance=deepest.lineage.budget_key,
    )
    if last.observation:
        task["observation"] = last.observation
    if promotions := " ".join([event.promotion for event in group.events if event.promotion]):
        task["promotions"] = promotions
    if trigger.while_promoted and promotions:
        promoted = (event for event in group.events if event.promotion)
        task["while_promoted"] = " ".join(f"{e.seq}:{e.promotion.split()[-1]}" for e in promoted)
        task["is_batch"] = trigger.is_batch
    if others := [name for name in group.handlers[:MAX_OTHER_HANDLERS] if name != trigger.handler]:
        task["other_handlers"] = others
    if any(event.addressed for event in group.events):
        task["addressed"] = True
    if trigger.serial is not None:
        scope = {"subject": last.subject, "topic": last.topic, "all": ""}[trigger.serial]
        task["lane"] = group.key("" if trigger.is_batch else scope)
    if latest := group.latest_key():
        task["latest"] = latest
    if loop := detect_loop(causes, trigger.max_rounds, max_depth):
        task["breaker"], task["why"] = "loop", loop.reason
        if loop.cycle:
            task["cycle"] = loop.cycle
    elif not budgets.try_spend(deepest.lineage.budget_key):
        task["breaker"], task["why"] = "budget", "budget"
    return task
