"""Heavy work on a board is slowed, cut short or spread over turns, and still gets done."""

import asyncio
import secrets
import time
from datetime import UTC, datetime, timedelta

import anyio
import pytest

from blackboard import ControllerBehind, LimitExceeded, connect
from blackboard.model.operations.agents import RegisterAgent
from blackboard.model.operations.observations import ImportObservations
from blackboard.server import backpressure, context
from controller import fairness
from controller.corroboration.core import tally
from controller.corroboration.stage import Corroboration
from tests.waits import eventually, listed


@pytest.fixture
async def boards(local_server):
    name = secrets.token_hex(6)
    async with (
        connect(name, **local_server) as bulk,
        connect(name, name="other", **local_server) as other,
    ):
        yield bulk, other
        await bulk.delete()


@pytest.fixture
def gate(monkeypatch):
    """While it is cleared, the controller keeps its lease and finishes no turn."""
    gate, decide = asyncio.Event(), Corroboration.decide
    gate.set()
    gate.is_reached = False

    async def wait_and_decide(*arguments):
        gate.is_reached = not gate.is_set()
        await gate.wait()
        await decide(*arguments)

    monkeypatch.setattr(Corroboration, "decide", wait_and_decide)
    yield gate
    gate.set()


def rows(count, **fields):
    return [{"subject": f"s{n}", "attribute": "a", "value": n, **fields} for n in range(count)]


async def test_work_that_holds_the_event_loop_takes_turns():
    order = []

    async def work(name):
        for _ in range(4):
            await fairness.pause_if_due()
            time.sleep(fairness.SLICE)
            order.append(name)

    await asyncio.gather(work("a"), work("b"), work("c"))
    assert set(order[:4]) == {"a", "b", "c"}


async def test_a_bulk_writer_waits_for_the_controller_and_others_do_not(boards, gate, monkeypatch):
    monkeypatch.setattr(backpressure, "STALL_SECONDS", 3600)
    monkeypatch.setattr(backpressure, "MAX_LAG_ENTRIES", 100)
    bulk, other = boards
    await other.observe("first", "a", 1)
    await other.settle()
    gate.clear()
    await bulk.observe_many(rows(500))
    await eventually(lambda: gate.is_reached)
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(bulk.observe_many, rows(500))
        for n in range(20):
            await other.observe("small", "a", n)
        assert (await other.summary()).seq == 1 + 500 + 20
        gate.set()
    assert (await other.summary()).seq == 1 + 1000 + 20


async def test_a_stalled_controller_stops_no_write_and_a_read_says_so(boards, gate, monkeypatch):
    monkeypatch.setattr(backpressure, "STALL_SECONDS", 0.05)
    monkeypatch.setattr(backpressure, "MAX_LAG_ENTRIES", 100)
    monkeypatch.setattr(context, "_OWN_WRITES_TIMEOUT", 0.05)
    bulk, other = boards
    gate.clear()
    for _ in range(2):
        await bulk.observe_many(rows(600))
    with pytest.raises(ControllerBehind, match=r"your last write \(seq 1200\)"):
        await bulk.get("s1", "a")
    with pytest.raises(ControllerBehind, match="seq 7"):
        await other.get("s1", "a", at=7)
    assert await other.get("s1", "a") is None


async def test_forgetting_memories_does_not_undo_the_controllers_turn(boards, monkeypatch):
    bulk, other = boards
    decide = Corroboration.decide

    async def forget_during_each_turn(stage, turn, commit):
        await decide(stage, turn, commit)
        if any(entry.type == "observation.added" for entry in turn.entries):
            await other.forget(id=(await other.remember("A note")).id, wait=False)

    monkeypatch.setattr(Corroboration, "decide", forget_during_each_turn)
    await bulk.observe_many(rows(50))
    await bulk.settle(20)
    assert len((await bulk.topic("s49", "a")).findings) == 1


async def test_a_long_history_under_a_half_life_is_not_recounted_for_each_vote(boards, monkeypatch):
    bulk, _ = boards
    recounts, tally_all = [], tally.tally_all
    monkeypatch.setattr(tally, "tally_all", lambda *given: recounts.append(1) or tally_all(*given))
    await bulk.set_policy("cause", half_life=900)
    start = datetime.now(UTC) - timedelta(days=2)
    history = [
        {"source": f"p{n}", "subject": "s", "attribute": "cause", "value": n // 990}
        | {"mark": str(n), "observed_at": start + timedelta(minutes=2 * n)}
        for n in range(1000)
    ]
    await bulk._call(ImportObservations.of(file="history", rows=history))
    await bulk.settle()
    assert (await bulk.topic("s", "cause")).findings[0].value == 1
    assert len(recounts) < 300


async def test_values_that_are_ruled_out_leave_room_for_others(start_daemon):
    daemon = start_daemon(config="[limits]\ntopic_findings = 10\n[policies.a]\nmany = true")
    async with daemon.connect("ops", "a") as first, daemon.connect("ops", "b") as second:
        await first.observe_many(rows(10, subject="s", refutes=True))
        with pytest.raises(LimitExceeded):
            await first.observe("s", "a", "one more", refutes=True)
        with pytest.raises(LimitExceeded, match="first 10 of 11"):
            await second.observe_many(
                [row | {"value": f"v{n}"} for n, row in enumerate(rows(11, subject="s"))]
            )


async def test_an_agents_tasks_are_listed_in_order_whatever_their_state(boards):
    for board in boards:
        trigger = {"handler": "h", "conditions": [{"type": "observation.added"}]}
        await board._call(
            RegisterAgent.of(triggers=[trigger | {"own_writes": True, "serial": "all"}])
        )
    bulk, _ = boards
    await bulk.observe_many(rows(230))
    await bulk.settle(tasks=False)
    own = await listed(bulk.tasks(agent="other"))
    assert [task.id for task in own] == [
        t.id for t in await listed(bulk.tasks()) if t.agent == "other"
    ]
    assert len(own) == 230 and {task.state for task in own} == {"ready", "waiting"}
