"""Follows an event through an agent's triggers: filters, rights, batches and joins, and tasks.

The triggers are today's. The board stores nothing about an event that matched none of them.
"""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import anyio.lowlevel

from blackboard.model.aliases import Aliases
from blackboard.model.dispatch import task_id
from blackboard.model.dispatch_records import StoredAgent
from blackboard.model.errors import HistoryTrimmed, NotFound
from blackboard.model.events import Event, is_erased, types_matching
from blackboard.model.explanations import Explanation, Reason, TriggerExplanation
from blackboard.model.set_aside import BoardPart
from blackboard.model.trigger_checks import trigger_warnings
from blackboard.model.triggers import Condition
from blackboard.server.context import Call
from blackboard.server.explain import reasons
from controller.corroboration.core.policies import Rules
from controller.dispatch.core.batches import buffer_key
from controller.dispatch.core.chains import lineage_of
from controller.dispatch.core.tasks import EventGroup, decode_refs, event_ref
from controller.dispatch.core.triggers import TICK_EVENT, AgentTrigger, TriggerIndex
from controller.dispatch.stage import agent_of
from controller.dispatch.trigger_values import value_tests
from namespaces.stores import agents, boards, dispatch_state, events, log, names, set_aside, tasks
from namespaces.stores.agents import AgentStatus
from namespaces.stores.dispatch_state import BUFFER_TIMER, BUFFERS, TICK_TIMER
from namespaces.stores.log import LogEntry
from namespaces.stores.set_aside import Failure
from namespaces.stores.tasks import StoredTask, seqs_of

MAX_TRIGGERS = 100
"""Of an agent with more, those that the event matches come first."""
_RECENT_EVENTS = 500
_CONTROLLER_TIMEOUT = 2


class _Seen(NamedTuple):
    entry: LogEntry
    event: Event
    is_value: Callable[[Any], bool] | None
    aliases: Aliases

    def fails(self, condition: Condition) -> list[str]:
        return condition.failed_filters(self.event, self.is_value, self.aliases)


async def explain(call: Call, name: str, seq: int | None) -> Explanation:
    board = call.board
    if not (found := await agents.load(board, [name])):
        known = ", ".join(map(reasons.quoted, (await agents.names(board))[:10])) or "none"
        raise NotFound(
            f'No agent "{name}" has been started on the board "{board.name}", or it was removed. '
            f"Its agents: {known}."
        )
    head = (await boards.progress(board)).head
    if seq is not None and seq > head:
        raise NotFound(f"There is no event {seq}: the last is {head}. See: blackboard watch.")
    await call.reached(seq or head, _CONTROLLER_TIMEOUT)
    progress = await boards.progress(board)
    cursor = progress.cursor - progress.undispatched
    status = (await agents.statuses(board, [name]))[name]
    explainer = _Explainer(call, found[0], status, cursor, await set_aside.load(board))
    return await explainer.explain(seq, head)


class _Explainer:
    def __init__(
        self,
        call: Call,
        agent: StoredAgent,
        status: AgentStatus,
        cursor: int,
        failures: Mapping[BoardPart, Failure],
    ) -> None:
        self._call = call
        self._board = call.board
        self._agent = agent
        self._status = status
        self._cursor = cursor
        self._failures = failures
        self._index = TriggerIndex([agent])
        self._tasks: dict[int, list[StoredTask]] = {}

    async def explain(self, seq: int | None, head: int) -> Explanation:
        general = list(reasons.of_agent(self._agent, self._status))
        if self._cursor < (seq or head):
            text = (
                f"The controller has only reached event {self._cursor} of {head}. "
                "Check that one is running, and that the board is not full: blackboard status."
            )
            general.append(Reason(code="controller_behind", text=text))
        targets, asked = list(self._index.by_key.values()), None
        if seq is None:
            recent = await self._read(range(max(head - _RECENT_EVENTS, 0) + 1, head + 1))
            recent = [seen for seen in recent if self._may_see(seen)]
        elif recent := await self._read(range(seq, seq + 1)):
            asked = recent[0]
            matches = self._index.match(asked.event, agent_of(asked.entry), asked.is_value)
            if self._may_see(asked):
                targets = list(dict.fromkeys([*(match.target for match in matches), *targets]))
        else:
            raise HistoryTrimmed(f"Event {seq} is older than the history that the board keeps.")
        explained = []
        for target in targets[:MAX_TRIGGERS]:
            await anyio.lowlevel.checkpoint()
            explained.append(await self._of_trigger(target, asked or _nearest(target, recent)))
        if asked and self._may_see(asked):
            general += await self._of_removed_handlers(asked)
        event = asked.event if asked and self._may_see(asked) else None
        return Explanation(agent=self._agent.name, event=event, reasons=general, triggers=explained)

    async def _of_removed_handlers(self, seen: _Seen) -> list[Reason]:
        handlers = {target.trigger.handler for target in self._index.by_key.values()}
        return [
            reasons.of_task(task, seen.entry.seq, self._status)
            for task in await self._tasks_near(seen)
            if task["handler"] not in handlers and seen.entry.seq in seqs_of(task)
        ]

    def _may_see(self, seen: _Seen) -> bool:
        return self._call.rights.may_read_event(seen.event)

    async def _read(self, seqs: range) -> list[_Seen]:
        """Of several events, only those of the types that the agent listens for."""
        policies = self._call.services.settings.policies.listed()
        configured = {Rules.configured(each).seq: each for each in policies}
        found = []
        aliases = self._index.aliases = await names.aliases(self._board)
        async for page in log.fetch(self._board, seqs):
            entries = [e for e in page if len(seqs) == 1 or self._index.listens_for(e.type)]
            pairs = list(zip(entries, await events.from_entries(self._board, entries), strict=True))
            valued = [pair for pair in pairs if self._index.filters_values(pair[0].type)]
            tests = await value_tests(self._board, self._cursor, None, configured, valued)
            found += [_Seen(entry, event, tests.get(entry.seq), aliases) for entry, event in pairs]
        return found

    async def _of_trigger(self, target: AgentTrigger, seen: _Seen | None) -> TriggerExplanation:
        trigger = target.trigger
        warnings = trigger_warnings(trigger, self._agent.rights)
        found = [Reason(code="never_fires", text=warning) for warning in warnings]
        if failure := self._failures.get(BoardPart("trigger", target.key)):
            found.append(reasons.of_failure("this trigger, which missed events meanwhile", failure))
        if trigger.schedule is not None:
            due = await dispatch_state.timer(self._board, TICK_TIMER, target.key)
            text = f"Its next tick is at {reasons.moment(due)}." if due else "It has no tick due."
            found.append(Reason(code="schedule", text=text))
            if seen and seen.event.more("trigger") == target.key:
                found += await self._after_match(target, seen)
        elif seen is None:
            text = f"None of the last {_RECENT_EVENTS} events is of its type."
            found.append(Reason(code="no_event", text=text))
            found += await self._buffered(target, target.key) if trigger.is_batch else ()
        else:
            found += await self._of_event(target, seen)
        return TriggerExplanation(trigger=trigger, event=seen and seen.entry.seq, reasons=found)

    async def _of_event(self, target: AgentTrigger, seen: _Seen) -> list[Reason]:
        event = seen.event
        if not self._may_see(seen):
            # Which filters it passes would tell of its content.
            whose = "The agent may" if self._agent.rights.may_read_event(event) else "Nor may it"
            text = f"Event {event.seq} is private, and you may not read it. {whose}."
            return [Reason(code="private", text=text)]
        if made := await self._made(target, seen):
            return made
        misses = [] if is_erased(event) else _misses(target, seen)
        refusal = reasons.of_refusal(target, event, agent_of(seen.entry))
        if misses or refusal:
            return misses or ([refusal] if refusal else [])
        return await self._after_match(target, seen)

    async def _tasks_near(self, seen: _Seen) -> list[StoredTask]:
        if (seq := seen.entry.seq) not in self._tasks:
            self._tasks[seq] = await tasks.near(self._board, self._agent.name, seq)
        return self._tasks[seq]

    async def _made(self, target: AgentTrigger, seen: _Seen) -> list[Reason]:
        seq, handler = seen.entry.seq, target.trigger.handler
        return [
            reasons.of_task(task, seq, self._status)
            for task in await self._tasks_near(seen)
            if task["handler"] == handler and seq in seqs_of(task)
        ]

    async def _after_match(self, target: AgentTrigger, seen: _Seen) -> list[Reason]:
        """What became of an event that the trigger accepts."""
        entry, trigger = seen.entry, target.trigger
        if made := await self._made(target, seen):
            return made
        if entry.seq > self._cursor:
            text = f"Event {entry.seq} matches, and waits for the controller."
            return [Reason(code="controller_behind", text=text)]
        if failure := self._failures.get(BoardPart("event", str(entry.seq))):
            return [reasons.of_failure(f"event {entry.seq}, which wakes no agent", failure)]
        (parents,) = await dispatch_state.read(self._board, tasks=[str(entry.task)])
        if (lineage := lineage_of(entry.type, entry.chain, parents.get(str(entry.task)))) is None:
            text = f"Event {entry.seq} is an alert about the work of an alert, and wakes no agent."
            return [Reason(code="alert", text=text)]
        ref = event_ref(seen.event, entry.time, entry.observation_seq, 0, lineage)
        key = buffer_key(target, ref)
        if key and (waiting := await self._buffered(target, key, entry.seq)):
            return waiting
        latest = EventGroup(self._agent.name, trigger, [ref]).latest_key()
        for task in await self._tasks_near(seen):
            if latest and task.get("latest") == latest and seqs_of(task)[-1] > entry.seq:
                id = task_id(task["number"])
                text = f"Event {seqs_of(task)[-1]} has taken the place of {entry.seq}, in {id}."
                return [Reason(code="replaced", text=text, task=id)]
        causes = ["the trigger was stored after it", "its task is too old to be found"]
        if trigger.is_join:
            causes.insert(0, "it was replaced or no longer true when the join was complete")
        if trigger.is_batch and (trigger.latest_only or trigger.while_promoted):
            causes.insert(0, "it was replaced or demoted while its batch waited")
        if trigger.is_join and trigger.within:
            causes.insert(0, f"the other conditions were not met within {trigger.within:g} s")
        text = f"Event {entry.seq} matches, but has no task: {', or '.join(causes)}."
        return [Reason(code="no_task", text=text)]

    async def _buffered(self, target: AgentTrigger, key: str, seq: int = 0) -> list[Reason]:
        """The batch or join that is being filled, if it has the event."""
        trigger = target.trigger
        (stored,) = await dispatch_state.read(self._board, **{BUFFERS: [key]})
        held = decode_refs(stored.get(key))
        if not any(seq in (0, ref.seq) for _, ref in held):
            return []
        due = await dispatch_state.timer(self._board, BUFFER_TIMER, key)
        if trigger.is_batch:
            size = f"{len(held)} of {trigger.batch}" if trigger.batch else str(len(held))
            text = f"Its batch has {size} events, and is sent when it is full"
            text += (
                f", or at {reasons.moment(due)}." if due else ". To limit the wait, pass within."
            )
            return [Reason(code="batch", text=text)]
        lacking = [c for position, c in enumerate(trigger.conditions) if position not in dict(held)]
        text = f"Event {seq} waits in a join. On the same subject it needs "
        text += " and ".join(map(reasons.describe, lacking))
        return [Reason(code="join", text=text + (f", by {reasons.moment(due)}." if due else "."))]


def _misses(target: AgentTrigger, seen: _Seen) -> list[Reason]:
    """The filters that fail in the condition that the event comes nearest to."""
    conditions = target.trigger.conditions
    of_its_type = [c for c in conditions if seen.event.type in types_matching(c.type)]
    failed = (reasons.of_filters(c, seen.event, seen.fails(c)) for c in of_its_type or conditions)
    return min(failed, key=len)


def _nearest(target: AgentTrigger, recent: list[_Seen]) -> _Seen | None:
    """The newest event that the trigger accepts, or else the one that fails the fewest filters."""
    if target.trigger.schedule is not None:
        ticks = (seen for seen in reversed(recent) if seen.event.type == TICK_EVENT)
        return next((seen for seen in ticks if seen.event.more("trigger") == target.key), None)
    types = {type for each in target.trigger.conditions for type in types_matching(each.type)}

    def distance(seen: _Seen) -> tuple[int, bool]:
        failed = min(len(seen.fails(each)) for each in target.trigger.conditions)
        return failed, not target.accepts(seen.event, agent_of(seen.entry))

    candidates = (seen for seen in reversed(recent) if seen.event.type in types)
    return min(candidates, key=distance, default=None)
