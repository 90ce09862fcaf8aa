"""Versions of one agent, side by side."""

import asyncio
import json
import secrets
from collections import Counter
from contextlib import AsyncExitStack

import anyio
import pytest

from blackboard import Agent, InvalidInput, LeaseLost
from blackboard.model.operations.agents import Leave, RegisterAgent
from blackboard.model.operations.tasks import EndTask, TakeTasks
from namespaces.redis.keys import board_prefix
from tests.waits import eventually, listed

ADDED = "observation.added"


@pytest.fixture
def ran():
    return []


@pytest.fixture
def version(agent_options, ran):
    """`version("v1", name=filters, …)` notes in `ran` (version, handler, subject, attempt)."""

    def build(label, settings=None, **handlers):
        agent = Agent("worker", **agent_options, **settings or {})
        for name, filters in handlers.items():

            async def handle(task, name=name):
                ran.extend((label, name, event.subject, task.attempt) for event in task.events)

            handle.__name__ = name
            filters = {"attribute": filters} if isinstance(filters, str) else dict(filters)
            agent.on(filters.pop("type", ADDED), **filters)(handle)
        return agent

    return build


async def write(board, attribute, *subjects):
    await board.observe_many({"subject": s, "attribute": attribute, "value": 1} for s in subjects)


async def handlers(board):
    (agent,) = await listed(board.agents())
    return sorted(trigger.handler for trigger in agent.triggers)


async def store(agent):
    async with agent.running():
        pass


class Process:
    """A worker that speaks the protocol, and sends no heartbeat."""

    def __init__(self, connection, *attributes, seconds=30):
        self.call, self.id, self.seconds = connection._call, secrets.token_hex(8), seconds
        self.version = None
        self.triggers = [
            {"handler": each, "conditions": [{"type": ADDED, "attribute": each}]}
            for each in attributes
        ]

    async def start(self):
        request = RegisterAgent.of(triggers=self.triggers, describe=True)
        self.version = (await self.call(request)).version
        await self.take(0)
        return self

    async def take(self, most=1000, wait=0):
        own = {"worker": self.id, "version": self.version, "seconds": self.seconds}
        return await self.call(
            TakeTasks.of(**own, lease=secrets.token_hex(8), most=most, wait=wait)
        )


async def test_of_attempts_that_end_together_only_the_one_without_a_lease_fails(board, team):
    worker = await Process(team["a"], "a").start()
    await write(board, "a", *"123")
    await eventually(lambda: listed(board.tasks("ready")))
    taken = await worker.call(
        TakeTasks.of(worker=worker.id, version=worker.version, lease="mine" * 4, most=3)
    )
    leases = ["mine" * 4, "lost" * 4, "mine" * 4]
    ends = [
        worker.call(EndTask.of(id=task.id, lease=lease, outcome="done"))
        for task, lease in zip(taken.tasks, leases, strict=True)
    ]
    first, second, third = await asyncio.gather(*ends, return_exceptions=True)
    assert (first, type(second), third) == (None, LeaseLost, None)
    assert [task.state async for task in board.tasks()] == ["done", "running", "done"]


async def test_a_trigger_lasts_while_a_process_has_it(board, version, ran):
    async with version("v1", a="a").running():
        async with version("v2", a="a", b="b").running(), version("v1", a="a").running():
            assert await handlers(board) == ["a", "b"]
            await write(board, "b", *"12345")
            await board.settle()
        assert await handlers(board) == ["a"]
        await write(board, "b", "6")
        await board.settle()
    assert ran == [("v2", "b", subject, 1) for subject in "12345"]
    assert len(await listed(board.tasks())) == 5


async def test_a_rolling_deploy_and_its_rollback_lose_no_event_and_waste_no_attempt(
    server, board, version, ran
):
    """Four processes are replaced one by one, there and back, while events keep coming."""
    triggers = {"v1": {"both": "both", "old": "old"}, "v2": {"both": "both", "new": "new"}}
    live, written, lock, is_over = Counter(), [], anyio.Lock(), False
    finished = [anyio.Event() for _ in range(12)]

    async def load():
        while not is_over:
            async with lock:
                for name in {name for label in +live for name in triggers[label]}:
                    subjects = [f"s{len(written) + n}" for n in range(3)]
                    await write(board, name, *subjects)
                    written.extend((name, subject) for subject in subjects)

    async def process(label, stop, done, task_status):
        async with version(label, {"concurrency": 4}, **triggers[label]).running():
            live[label] += 1
            task_status.started()
            await stop.wait()
            async with lock:
                live[label] -= 1
        done.set()

    stops = [anyio.Event() for _ in finished]
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(load)
        for n, label in enumerate(["v1"] * 4 + ["v2"] * 4 + ["v1"] * 4):
            count = len(written)
            await eventually(lambda before=count: not +live or len(written) > before)
            await tasks.start(process, label, stops[n], finished[n])
            if n >= 4:
                stops[n - 4].set()
                await finished[n - 4].wait()
        async with lock:
            is_over = True
        # What the last new process left in the queue has waited for one that has its handler.
        async with version("v2", **triggers["v2"]).running():
            await eventually(lambda: len(ran) >= len(written))
            await board.settle()
        for stop in stops:
            stop.set()
    assert sorted((name, subject) for _, name, subject, _ in ran) == sorted(written)
    assert {(label, name) for label, name, _, _ in ran} == {
        (label, name) for label in triggers for name in triggers[label]
    }
    assert {(t.state, t.attempt, t.error) async for t in board.tasks()} == {("done", 1, None)}


async def test_a_backlog_for_one_version_does_not_block_the_other(board, team):
    old = await Process(team["a"], "old", "both").start()
    await write(board, "old", *map(str, range(450)))
    new = await Process(team["a"], "both").start()
    await write(board, "both", "x")
    await write(board, "old", "450")
    await board.settle(tasks=False)
    assert [task.handler for task in (await new.take(wait=30)).tasks] == ["both"]
    assert (await new.take()).tasks == []
    subjects = [task.events[0].subject for task in (await old.take()).tasks]
    assert subjects == [str(n) for n in range(451)]


async def test_an_event_that_a_changed_or_renamed_trigger_shares_is_handled_once(
    board, version, ran
):
    old = version("v1", wide="w*", before="r", batched={"attribute": "b", "batch": 2})
    new = version("v2", wide="w1", after="r", batched={"attribute": "b", "batch": 1})
    async with old.running(), new.running():
        for attribute in ("w1", "w2", "r", "b"):
            await write(board, attribute, attribute)
        await board.settle()
    await store(new)
    await board.settle(tasks=False)
    expected = [("v1", "wide", "w2"), ("v2", "after", "r"), ("v2", "batched", "b")]
    assert sorted(row[:3] for row in ran) == [*expected, ("v2", "wide", "w1")]
    assert len(await listed(board.tasks())) == 4


async def test_a_task_without_a_handler_waits_for_one_and_uses_no_attempt(board, version, ran):
    both = version("v2", audit="a", notify="a")
    await store(both)
    await write(board, "a", "s")
    await board.settle(tasks=False)
    async with version("v1", {"attempts": 1}, audit="a").running():
        await board.settle()
        (waiting,) = await listed(board.tasks("waiting"))
        assert (waiting.handler, waiting.attempt) == ("notify", 0) and "handler" in waiting.reason
        async with both.running():
            await eventually(lambda: len(ran) == 2)
    assert ran == [("v1", "audit", "s", 1), ("v2", "notify", "s", 1)]


async def test_the_version_of_a_dead_process_ends_and_returns_with_it(board, team):
    await Process(team["a"], "a").start()
    lost = await Process(team["a"], "a", "b", seconds=0.1).start()

    async def has_ended():
        return await handlers(board) == ["a"]

    await eventually(has_ended)
    assert (await lost.take()).outdated
    lost.seconds = 30
    await lost.start()
    assert await handlers(board) == ["a", "b"]


async def test_an_agent_stores_its_version_again_when_the_board_has_lost_it(
    board, version, ran, tmp_path
):
    await store(version("v1", a="a"))
    await board.export(tmp_path / "board.sqlite")
    async with version("v2", b="b").running():
        await board.restore(tmp_path / "board.sqlite", replace=True)

        async def is_back():
            return await handlers(board) == ["b"]

        await eventually(is_back)
        await write(board, "b", "s")
        await eventually(lambda: ran)


async def test_a_trigger_applies_to_its_events_that_the_controller_reaches_later(
    redis_url, start_daemon
):
    gateway = start_daemon("--redis", redis_url, "--role", "gateway")
    async with gateway.connect("ops") as board, gateway.connect("ops", "worker") as worker:
        await Process(worker, "a").start()
        new = await Process(worker, "b").start()
        await write(board, "b", "while live")
        await new.call(Leave(worker=new.id))
        await write(board, "b", "after")
        behind = await board.explain("worker", 1)
        assert [reason.code for reason in behind.reasons] == ["controller_behind"]
        start_daemon("--redis", redis_url, "--role", "controller")
        await board.settle(tasks=False)
        assert [task.event.subject async for task in board.tasks()] == ["while live"]


async def test_the_settings_of_the_remaining_version_return(board, version):
    async with version("v1", {"rate": 5}, a="a").running():
        async with version("v2", {"rate": 50}, a="a").running():
            assert [agent.rate async for agent in board.agents()] == [50]
        assert [agent.rate async for agent in board.agents()] == [5]


async def test_a_process_from_before_versions_keeps_its_triggers(server, board, team):
    old = await Process(team["a"], "old").start()
    old.version, prefix = None, board_prefix(board.name)
    with server.redis() as redis:
        state = json.loads(redis.hget(prefix + "agent_states", "a"))
        del state["versions"], state["generation"]
        redis.hset(prefix + "agent_states", "a", json.dumps(state))
        redis.delete(prefix + "agent_versions", prefix + "version_members")
    new = await Process(team["a"], "new").start()
    for attribute in ("old", "new"):
        await write(board, attribute, "s")
    for process, handler in ((new, "new"), (old, "old")):
        assert [task.handler for task in (await process.take(wait=30)).tasks] == [handler]


async def test_removing_an_agent_frees_all_its_versions(server, board, version):
    async with AsyncExitStack() as stack:
        for name in "abc":
            await stack.enter_async_context(version(name, a=name).running())
        await board.remove_agent("worker")
    prefix = board_prefix(board.name)
    with server.redis() as redis:
        assert not redis.exists(prefix + "agent_versions", prefix + "version_members")
        assert redis.hget(prefix + "meta", "bytes") == b"0"


async def promote(team, subject, value="down"):
    return [await team[name].observe(subject, "status", value) for name in "ab"]


async def demote(board, team, observations):
    await board.settle(tasks=False)
    await team["a"].retract(observations[0].id)
    await board.settle(tasks=False)


async def test_a_task_is_dropped_if_its_finding_was_demoted_before_it_started(
    board, team, version, ran
):
    wanted = {"type": "finding.promoted", "while_promoted": True}
    agent = version("v1", one=wanted, batch=wanted | {"batch": 4}, always={"type": wanted["type"]})
    await store(agent)
    await demote(board, team, await promote(team, "demoted"))
    await demote(board, team, await promote(team, "again"))
    await promote(team, "again")
    await promote(team, "kept")
    await board.settle(tasks=False)
    async with agent.running():
        await board.settle()
    subjects = {name: [row[2] for row in ran if row[1] == name] for name in ("one", "batch")}
    assert subjects == {"one": ["again", "kept"], "batch": ["again", "kept"]}
    assert sum(row[1] == "always" for row in ran) == 4
    dropped = [task async for task in board.tasks() if task.reason]
    assert [(task.state, "demoted" in task.reason) for task in dropped] == [("done", True)] * 2


def test_while_promoted_needs_a_promotion():
    with pytest.raises(InvalidInput, match="while_promoted only with"):
        Agent("worker").on(ADDED, while_promoted=True)
