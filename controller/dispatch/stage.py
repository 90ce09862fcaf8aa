"""The dispatch stage: loads what a turn touches, and hands the decisions to the commit."""

from collections import defaultdict

from pydantic_core import from_json, to_json

from blackboard.model.settings import Settings
from blackboard.model.triggers import Trigger
from controller.dispatch import failures
from controller.dispatch.deciding import (
    Complete,
    Gatherer,
    gathering_key,
    task_for,
    waking_for,
    writer_of,
)
from controller.dispatch.failures import Health
from controller.dispatch.gathering import Gathering, Waking
from controller.dispatch.matching import TICK, TRIGGER_KEY_CHARS, Match, Triggers
from controller.dispatch.schedules import next_tick
from namespaces.board_store import BoardStore
from namespaces.stores import agents, dispatch_state, events
from namespaces.stores.agents import FailureBreaker
from namespaces.stores.commits import Commit, Turn


class Dispatch:
    def __init__(self, board: BoardStore, settings: Settings) -> None:
        self._board = board
        self._settings = settings.dispatch
        self._triggers = Triggers([])
        self._revision = 0

    def busy(self) -> None:
        return None

    async def decide(self, turn: Turn, commit: Commit) -> None:
        complete: list[Complete] = []
        if (revision := turn.revisions.get("agents", 0)) != self._revision:
            self._triggers, self._revision = Triggers(await agents.load(self._board)), revision
            complete += await self._follow_triggers(turn, commit)
        self._tick(turn, commit)
        complete += await self._gather(turn, commit, await self._wakings(turn))
        await self._spawn(turn, commit, complete)
        await self._judge(turn, commit)

    async def _follow_triggers(self, turn: Turn, commit: Commit) -> list[Complete]:
        """Starts new schedules, and winds up what removed triggers had gathered."""
        known = await dispatch_state.scan(self._board, "known_triggers")
        for key, armed in self._triggers.by_key.items():
            trigger = armed.trigger
            if trigger.schedule or trigger.is_batch or trigger.is_join:
                if key not in known and trigger.schedule is not None:
                    commit.set_timer("tick", key, next_tick(trigger.schedule, turn.now, turn.now))
                record = to_json([armed.agent.name, trigger.model_dump(exclude_defaults=True)])
                if known.get(key) != record:
                    commit.put("known_triggers", key, record)
        gatherer = Gatherer({})
        for key in known.keys() - self._triggers.by_key.keys():
            agent, fields = from_json(known[key])
            commit.drop("known_triggers", key)
            commit.clear_timer("tick", key)
            for name, stored in (await dispatch_state.scan(self._board, "gatherings", key)).items():
                gatherer.gatherings[name] = Gathering.decode(stored)
                gatherer.close(name, agent, Trigger.parse(fields))
                commit.drop("gatherings", name)
                commit.clear_timer("gathering", name)
        return gatherer.complete

    def _tick(self, turn: Turn, commit: Commit) -> None:
        for kind, key, due in turn.timers:
            armed = self._triggers.by_key.get(key) if kind == "tick" else None
            if armed is not None and (schedule := armed.trigger.schedule) is not None:
                commit.emit(TICK, data={"to": armed.agent.name, "trigger": key})
                commit.set_timer("tick", key, next_tick(schedule, due, turn.now))

    async def _wakings(self, turn: Turn) -> list[tuple[Waking, list[Match]]]:
        entries = [entry for entry in turn.entries if self._triggers.wants(entry.type)]
        if not entries:
            return []
        met = [
            (entry, event, matches)
            for entry, event in zip(
                entries, await events.describe(self._board, entries), strict=True
            )
            if (matches := self._triggers.met_by(event, writer_of(entry)))
        ]
        parents = {str(entry.task) for entry, _, _ in met if entry.task}
        records = (await dispatch_state.read(self._board, tasks=parents))["tasks"]
        return [
            (waking, matches)
            for entry, event, matches in met
            if (waking := waking_for(entry, event, matches, records))
        ]

    async def _gather(
        self, turn: Turn, commit: Commit, wakings: list[tuple[Waking, list[Match]]]
    ) -> list[Complete]:
        by_key = self._triggers.by_key
        keys = {
            key
            for waking, matches in wakings
            for match in matches
            if (key := gathering_key(match.armed, waking))
        }
        keys.update(
            key
            for kind, key, _ in turn.timers
            if kind == "gathering" and key[:TRIGGER_KEY_CHARS] in by_key
        )
        stored = (await dispatch_state.read(self._board, gatherings=keys))["gatherings"]
        gatherer = Gatherer(
            defaultdict(Gathering, {k: Gathering.decode(v) for k, v in stored.items()})
        )
        for waking, matches in wakings:
            gatherer.add(waking, matches)
        # A window closes by the log's clock, so that a controller that is behind cuts none short.
        reached = turn.now if turn.end == turn.head else turn.entries[-1].time
        for key in sorted(keys):
            armed, gathering = by_key[key[:TRIGGER_KEY_CHARS]], gatherer.gatherings[key]
            deadline = gathering.deadline(armed.trigger)
            if deadline is not None and deadline <= reached:
                gatherer.close(key, armed.agent.name, armed.trigger)
            if gathering.members:
                commit.put("gatherings", key, gathering.encode())
            else:
                commit.drop("gatherings", key)
            if gathering.members and deadline is not None:
                commit.set_timer("gathering", key, deadline)
            else:
                commit.clear_timer("gathering", key)
        return gatherer.complete

    async def _spawn(self, turn: Turn, commit: Commit, complete: list[Complete]) -> None:
        # A root cause has spawned nothing before its own turn, which saves most turns a read.
        drawn_on = {
            waking.descent.allowance
            for waking in (each.deepest for each in complete)
            if waking.descent.chain <= turn.cursor
        }
        stored = (await dispatch_state.read(self._board, chain_budgets=drawn_on))["chain_budgets"]
        spawned = {allowance: int(count) for allowance, count in stored.items()}
        for each in complete:
            commit.enqueue(task_for(each, spawned, self._settings))
        for allowance, count in spawned.items():
            commit.put("chain_budgets", allowance, str(count))

    async def _judge(self, turn: Turn, commit: Commit) -> None:
        names = {outcome.agent for outcome in turn.outcomes} & self._triggers.agents.keys()
        stored = await dispatch_state.read(
            self._board, failure_streaks=names, failure_breakers=names
        )
        for name in sorted(names):
            spec = self._triggers.agents[name].spec
            health = Health(
                from_json(stored["failure_streaks"].get(name, b"[]")),
                FailureBreaker.decode(stored["failure_breakers"].get(name)),
            )
            for outcome in (outcome for outcome in turn.outcomes if outcome.agent == name):
                was_closed = health.breaker is None
                health = failures.judge(
                    health,
                    outcome,
                    turn.now,
                    spec.max_failures or self._settings.max_failures,
                    spec.cooldown or self._settings.cooldown,
                )
                if was_closed != (health.breaker is None):
                    change = "breaker.opened" if was_closed else "breaker.closed"
                    commit.emit(change, source=name, data={"kind": "failure", "agent": name})
            commit.put("failure_streaks", name, to_json(health.streak))
            if health.breaker is None:
                commit.drop("failure_breakers", name)
            else:
                commit.put("failure_breakers", name, health.breaker.encode())


STAGE = Dispatch
