"""The dispatch stage: loads what a turn touches, calls the core, and commits its decisions."""

from collections import Counter
from collections.abc import Sequence
from functools import partial

from pydantic_core import from_json, to_json

from blackboard.model.dispatch_records import FailureBreaker
from blackboard.model.events import Event
from blackboard.model.parts import owner_of
from blackboard.model.set_aside import BoardPart
from blackboard.model.settings import Settings
from blackboard.model.triggers import Trigger
from blackboard.model.values import SUBJECT_ID_CHARS
from controller.corroboration.core.policies import Rules
from controller.dispatch.backlog import Backlog
from controller.dispatch.core.batches import EventGrouper, MatchedEvent, buffer_key
from controller.dispatch.core.budget_breaker import TaskBudgets
from controller.dispatch.core.chains import lineage_of
from controller.dispatch.core.failure_breaker import AgentHealth, apply_outcome
from controller.dispatch.core.joins import Validity
from controller.dispatch.core.schedules import next_tick
from controller.dispatch.core.tasks import EventGroup, build_task, event_ref
from controller.dispatch.core.triggers import (
    TICK_EVENT,
    TRIGGER_KEY_LENGTH,
    AgentTrigger,
    TriggerIndex,
)
from controller.dispatch.trigger_values import ValueTest, value_tests
from controller.dispatch.validity import ValidityReader
from controller.failures import Blame, run_batch
from controller.fairness import pause_if_due
from namespaces.board_store import BoardStore
from namespaces.stores import agents, dispatch_state, events, names
from namespaces.stores.commits import Commit, Turn
from namespaces.stores.dispatch_state import BUFFER_TIMER, BUFFERS, TICK_TIMER
from namespaces.stores.log import LogEntry
from namespaces.stores.timers import HANDOFF_TIMER

_SET_ASIDE_MICROS = 1_000_000
"""How far a timer is put off, each time that it is due while its trigger is set aside."""


def writer_of(entry: LogEntry) -> str | None:
    if entry.type == "observation.added" and entry.observation is not None:
        return entry.observation.source
    return entry.source


def agent_of(entry: LogEntry) -> str | None:
    """An agent is not woken by its own writes, also those that it made as one of its parts."""
    writer = writer_of(entry)
    return writer and owner_of(writer)


class DispatchStage:
    def __init__(self, board: BoardStore, settings: Settings) -> None:
        self._board = board
        self._settings = settings.dispatch
        self._validity_reader = partial(ValidityReader, board, settings)
        self._configured = {Rules.configured(each).seq: each for each in settings.policies.listed()}
        self._triggers = TriggerIndex([])
        self._revision = 0
        self._backlog = Backlog(board, settings.limits.board_bytes)

    def busy(self) -> str | None:
        return "creating tasks" if self._backlog.is_busy else None

    async def decide(self, turn: Turn, commit: Commit) -> None:
        groups: list[EventGroup] = []
        if (revision := turn.revisions.get("agents", 0)) != self._revision:
            self._triggers, self._revision = TriggerIndex(await agents.load(self._board)), revision
            groups += await self._sync_triggers(turn, commit)
        if turn.revisions.get("aliases", 0) != self._triggers.aliases.revision:
            self._triggers.aliases = await names.aliases(self._board)
        self._put_off_timers(turn, commit)
        await self._fire_schedules(turn, commit)
        entries = await self._backlog.next_entries(turn)
        matched, stopped_at = await self._match_events(turn, commit, entries)
        now = self._backlog.advance(turn, commit, entries, stopped_at)
        done = [entry for entry in entries if entry.seq <= commit.dispatched(turn)]
        self._fail_unmatched_handoffs(turn, commit, done, matched)
        groups += await self._group_events(turn, commit, matched, now)
        await self._enqueue_tasks(turn, commit, groups)
        await self._update_failure_breakers(turn, commit)
        if turn.revisions.get("spending"):
            await self._count_promotions(turn, commit)

    async def _count_promotions(self, turn: Turn, commit: Commit) -> None:
        """Counts them for the attributes that have a cost, which gives the cost of a promotion."""
        promoted = Counter(
            entry.ref[SUBJECT_ID_CHARS:]
            for entry in turn.entries
            if entry.type == "finding.promoted" and entry.ref
        )
        (counts,) = await dispatch_state.read(self._board, promotion_counts=promoted)
        for attribute, count in counts.items():
            commit.put("promotion_counts", attribute, str(int(count) + promoted[attribute]))

    async def _sync_triggers(self, turn: Turn, commit: Commit) -> list[EventGroup]:
        """Starts the schedules of new triggers, and flushes the buffers of removed ones."""
        known = await dispatch_state.scan(self._board, "known_triggers")
        for key, target in self._triggers.by_key.items():
            trigger = target.trigger
            if trigger.schedule and key not in known:
                commit.set_timer(TICK_TIMER, key, _next_tick(target, turn.now, turn))
                await pause_if_due()
            if trigger.schedule or trigger.is_batch or trigger.is_join:
                record = to_json([target.agent.name, trigger.model_dump(exclude_defaults=True)])
                if known.get(key) != record:
                    commit.put("known_triggers", key, record)
        groups = []
        for removed in known.keys() - self._triggers.by_key.keys():
            agent, fields = from_json(known[removed])
            commit.drop("known_triggers", removed)
            commit.clear_timer(TICK_TIMER, removed)
            stored = await dispatch_state.scan(self._board, BUFFERS, removed)
            grouper = EventGrouper(stored, stored)
            for key in grouper.buffers:
                grouper.flush(key, agent, Trigger.parse(fields))
                commit.drop(BUFFERS, key)
                commit.clear_timer(BUFFER_TIMER, key)
            groups += grouper.complete
        return groups

    def _put_off_timers(self, turn: Turn, commit: Commit) -> None:
        for kind, id, _ in turn.timers if turn.set_aside else ():
            if kind in (TICK_TIMER, BUFFER_TIMER) and _is_set_aside(id, turn):
                commit.set_timer(kind, id, turn.now + _SET_ASIDE_MICROS)

    async def _fire_schedules(self, turn: Turn, commit: Commit) -> None:
        for kind, key, due in turn.timers:
            target = self._triggers.by_key.get(key) if kind == TICK_TIMER else None
            if target is not None and not _is_set_aside(key, turn):
                commit.emit(TICK_EVENT, data={"to": target.agent.name, "trigger": key})
                commit.set_timer(TICK_TIMER, key, _next_tick(target, due, turn))
                await pause_if_due()

    async def _describe(
        self, turn: Turn, commit: Commit, entries: Sequence[LogEntry]
    ) -> list[tuple[LogEntry, Event, ValueTest | None]]:
        described = list(
            zip(entries, await events.from_entries(self._board, list(entries)), strict=True)
        )
        valued = [pair for pair in described if self._triggers.filters_values(pair[0].type)]
        tests = await value_tests(
            self._board, turn.end, commit.topic_versions, self._configured, valued
        )
        return [(entry, event, tests.get(entry.seq)) for entry, event in described]

    async def _match_events(
        self, turn: Turn, commit: Commit, entries: list[LogEntry]
    ) -> tuple[list[MatchedEvent], int | None]:
        """Also returns the first entry for whose tasks this turn has no room, if there is one."""
        entries = [
            entry
            for entry in entries
            if self._triggers.listens_for(entry.type)
            and not (turn.set_aside and BoardPart("event", str(entry.seq)) in turn.set_aside)
        ]
        if not entries:
            return [], None
        described = await run_batch(partial(self._describe, turn, commit), entries, _blame_event)
        skipped = {part.id for part in turn.set_aside if part.kind == "trigger"}
        candidates, room, stopped_at = [], self._backlog.room(turn), None
        for entry, event, test in described:
            await pause_if_due()
            with _blame_event(entry):
                matches = self._triggers.match(event, agent_of(entry), test, skipped)
            if matches and room <= 0:
                stopped_at = entry.seq
                break
            if matches:
                candidates.append((entry, event, matches))
                room -= len(matches)
        numbers = {str(entry.task) for entry, _, _ in candidates if entry.task}
        (parents,) = await dispatch_state.read(self._board, tasks=numbers)
        matched: list[MatchedEvent] = []
        for entry, event, matches in candidates:
            if lineage := lineage_of(entry.type, entry.chain, parents.get(str(entry.task))):
                size = 0
                if any(match.target.trigger.is_batch for match in matches):
                    # On delivery, Redis sends the whole observation and the gateway the event.
                    size = max(len(to_json(entry.observation)), len(to_json(event)))
                ref = event_ref(event, entry.time, entry.observation_seq, size, lineage)
                matched.append((ref, matches))
        return matched, stopped_at

    def _fail_unmatched_handoffs(
        self, turn: Turn, commit: Commit, entries: list[LogEntry], matched: list[MatchedEvent]
    ) -> None:
        handoffs = {entry.seq for entry in entries if entry.type == "run.handoff"}
        for seq in handoffs.difference(event.seq for event, _ in matched):
            commit.set_timer(HANDOFF_TIMER, f"{seq} unmatched", turn.now)

    async def _group_events(
        self, turn: Turn, commit: Commit, matched: list[MatchedEvent], now: int
    ) -> list[EventGroup]:
        by_key = self._triggers.by_key
        due = {timer.id for timer in turn.timers if timer.kind == BUFFER_TIMER}
        keys = {
            key
            for key in due
            if key[:TRIGGER_KEY_LENGTH] in by_key and not _is_set_aside(key, turn)
        }
        for event, matches in matched:
            keys.update([key for match in matches if (key := buffer_key(match.target, event))])
        (stored,) = await dispatch_state.read(self._board, **{BUFFERS: keys})
        grouper, validity = EventGrouper(keys, stored), {}
        if seqs := grouper.seqs_to_check(matched):
            read = self._validity_reader(turn, commit).read
            known = [seq for seq in seqs if BoardPart("event", str(seq)) not in turn.set_aside]
            validity = dict.fromkeys(seqs, Validity(until_seq=0))
            validity |= await run_batch(read, known, lambda seq: Blame("event", str(seq)))
        for event, matches in matched:
            await pause_if_due()
            grouper.add(event, matches, validity)
        for key in sorted(keys):
            with (target := by_key[key[:TRIGGER_KEY_LENGTH]]).blame():
                deadline = grouper.flush_if_due(key, target, now)
            if deadline:
                commit.set_timer(BUFFER_TIMER, key, deadline)
            else:
                commit.clear_timer(BUFFER_TIMER, key)
            if grouper.buffers[key].events:
                commit.put(BUFFERS, key, grouper.buffers[key].encode())
            else:
                commit.drop(BUFFERS, key)
        return grouper.complete

    async def _enqueue_tasks(self, turn: Turn, commit: Commit, groups: list[EventGroup]) -> None:
        # A root cause has spawned nothing before its own turn, which saves most turns a read.
        lineages = (group.deepest.lineage for group in groups)
        keys = {lineage.budget_key for lineage in lineages if lineage.chain <= turn.cursor}
        (stored,) = await dispatch_state.read(self._board, chain_budgets=keys)
        budgets = TaskBudgets(self._settings.budget, {key: int(n) for key, n in stored.items()})
        for group in groups:
            await pause_if_due()
            commit.enqueue(build_task(group, budgets, self._settings.max_depth))
        for key, count in budgets.spawned.items():
            commit.put("chain_budgets", key, str(count))

    async def _update_failure_breakers(self, turn: Turn, commit: Commit) -> None:
        names = {outcome.agent for outcome in turn.outcomes} & self._triggers.agents.keys()
        streaks, breakers = await dispatch_state.read(
            self._board, failure_streaks=names, failure_breakers=names
        )
        for name in sorted(names):
            spec = self._triggers.agents[name].spec
            max_failures = spec.max_failures or self._settings.max_failures
            cooldown = spec.cooldown or self._settings.cooldown
            breaker = FailureBreaker.decode(breakers.get(name))
            health = AgentHealth(from_json(streaks.get(name, b"[]")), breaker)
            for outcome in (outcome for outcome in turn.outcomes if outcome.agent == name):
                was_closed = health.breaker is None
                health = apply_outcome(health, outcome, turn.now, max_failures, cooldown)
                if was_closed != (health.breaker is None):
                    change = "breaker.opened" if was_closed else "breaker.closed"
                    commit.emit(change, source=name, data={"kind": "failure", "agent": name})
            commit.put("failure_streaks", name, to_json(health.failed_tasks))
            if health.breaker is None:
                commit.drop("failure_breakers", name)
            else:
                commit.put("failure_breakers", name, health.breaker.encode())


def _is_set_aside(key: str, turn: Turn) -> bool:
    """`key` is a trigger's, or that of one of its buffers."""
    return BoardPart("trigger", key[:TRIGGER_KEY_LENGTH]) in turn.set_aside


def _blame_event(entry: LogEntry) -> Blame:
    return Blame("event", str(entry.seq))


def _next_tick(target: AgentTrigger, last: int, turn: Turn) -> int:
    if _is_set_aside(target.key, turn):
        return turn.now + _SET_ASIDE_MICROS
    assert target.trigger.schedule is not None
    with target.blame():
        return next_tick(target.trigger.schedule, last, turn.now)
