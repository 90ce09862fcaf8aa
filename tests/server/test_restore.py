"""A restore repeats no effect, brings back nothing forgotten, and starts no work by itself."""

import sqlite3
from contextlib import closing

import pytest

from blackboard import ActionUnknown, Agent, AlreadyDone, Forbidden, Suppressed
from blackboard.client import archive
from blackboard.model.operations.archives import FinishRestore
from tests.waits import listed


@pytest.fixture
def file(tmp_path):
    return tmp_path / "board.sqlite"


def cashier(options, charges, **trigger):
    """Charges each order under a name that a step makes, after an approval if it asks for one."""
    agent = Agent("cashier", **options)

    @agent.on("observation.added", attribute="order", **trigger)
    async def charge(task):
        order = task.event.subject
        if task.event.value == "ask":
            await task.run.approval("charge?")
        invoice = await task.run.step("invoice", lambda: f"invoice {len(charges)}")
        await task.run.action(invoice, lambda key: charges.append((order, key)))

    return agent


async def register(agent):
    async with agent.running():
        pass


async def held(board):
    return sorted([(item.kind, item.id) async for item in board.held_work()])


async def test_work_that_was_done_since_the_export_is_not_done_again(
    board, team, agent_options, file
):
    charges = []
    agent = cashier(agent_options, charges)
    async with agent.running():
        await team["a"].observe("ann", "order", "ask")
        await board.settle()
    await team["a"].observe("bob", "order", "now")
    await board.settle(tasks=False)
    await board.export(file)
    async with agent.running():
        await board.decide("task-1", "charge?", approved=True)
        await team["a"].observe("cy", "order", "now")
        await board.settle()
        assert (await board.restore(file, replace=True)).held.tasks == 2
        await team["a"].observe("di", "order", "now")
        await board.release_held_work()
        await board.settle()
    assert sorted(order for order, _ in charges) == ["ann", "bob", "cy", "di"]
    assert len({key for _, key in charges}) == len(await listed(board.actions())) == 4
    assert [task.state async for task in board.tasks()] == ["done"] * 3


async def test_the_ledger_and_suppressions_outlast_a_restore(board, team, file):
    await board.observe("s", "v", 1)
    await board.export(file)
    async with team["a"].run("mail") as run:
        await run.action("welcome", lambda key: "sent", to="ann@example.com", once_per="board")
        with pytest.raises((ActionUnknown, ZeroDivisionError)):
            await run.action("doubtful", lambda key: 1 / 0)
    await board.suppress("bob@example.com")
    ledger, size = await listed(board.actions()), (await board.summary()).bytes
    for _ in range(2):
        await board.restore(file, replace=True)
        assert await listed(board.actions()) == ledger
        assert (await board.summary()).bytes == size
    assert [action.name async for action in board.actions(state="unknown")] == ["doubtful"]
    await board.release_held_work()
    async with team["a"].run("mail") as run:
        again = run.action("welcome", pytest.fail, to="ann@example.com", once_per="board")
        assert await again == "sent"
    async with team["a"].run("other") as run:
        with pytest.raises(AlreadyDone):
            await run.action("welcome", pytest.fail, to="ann@example.com", once_per="board")
        with pytest.raises(Suppressed):
            await run.action("offer", pytest.fail, to="bob@example.com")


async def test_what_was_forgotten_does_not_come_back(server, board, team, file):
    ann = "ann@example.com"
    await team["a"].remember(f"{ann} prefers calls.")
    await team["a"].remember("Bob prefers mail.")
    for name in "abc":
        await team[name].observe(ann, "plan", "trial", confidence=0.9)
    async with team["a"].run("mail") as run:
        await run.step("list", lambda: [ann])
    await board.export(file)
    async with team["a"].run("mail") as run:
        await run.action("charge", lambda key: "paid", to=ann, once_per="board")
    await board.suppress(ann)
    await board.forget(subject=ann, wait=False)

    await board.restore(file, replace=True)
    await board.release_held_work()
    await board.settle()

    assert [memory.text async for memory in board.memories()] == ["Bob prefers mail."]
    assert await listed(board.findings()) == await listed(board.observations()) == []
    await board.export(file.with_name("after.sqlite"))
    assert ann.encode() not in file.with_name("after.sqlite").read_bytes()
    assert ann.encode() in file.read_bytes()
    async with team["a"].run("other") as run:
        with pytest.raises((AlreadyDone, Suppressed)):
            await run.action("charge", pytest.fail, to=ann, once_per="board")


async def test_an_action_in_flight_during_a_restore_keeps_its_receipt(board, team, file):
    await board.observe("s", "v", 1)
    await board.export(file)

    async def pay(key):
        await board.restore(file, replace=True)
        assert [action.state async for action in board.actions()] == ["unknown"]
        return "receipt"

    async with team["a"].run("order") as run:
        await run.action("pay", pay)
    assert [(a.state, a.result) async for a in board.actions()] == [("succeeded", "receipt")]
    assert await held(board) == [("run", "order")]


async def test_another_boards_export_gets_no_results_of_this_boards_tasks(
    server, board, team, agent_options, file
):
    charges = []
    async with server.connect(board.name + "-other") as other:
        await register(cashier(agent_options | {"board": other.name}, charges))
        await other.observe("ann", "order", "now")
        async with other.run("daily") as run:
            await run.action("there", lambda key: "there")
        await other.settle(tasks=False)
        await other.export(file)
        await other.delete()
    async with cashier(agent_options, charges).running():
        await team["a"].observe("bob", "order", "now")
        async with board.run("daily") as run:
            await run.action("here", lambda key: "here")
        await board.settle()
        await board.restore(file, replace=True)
        await board.release_held_work()
        await board.settle()
    assert [order for order, _ in charges] == ["bob", "ann"]
    assert {action.name async for action in board.actions("daily")} == {"here", "there"}


async def test_restored_work_waits_for_an_operator_and_new_work_does_not(
    board, team, agent_options, file
):
    charges = []
    async with cashier(agent_options, charges).running():
        await team["a"].observe("ann", "order", "ask")
        await board.settle()
    for order in ("bob", "cy"):
        await team["a"].observe(order, "order", "now")
    await board.settle(tasks=False)
    await board.export(file)
    await board.delete()

    restored = await board.restore(file)
    assert restored.held.model_dump(exclude_defaults=True) == {"runs": 1, "tasks": 3}
    assert await held(board) == [("run", "task-1"), *(("task", f"task-{n}") for n in (1, 2, 3))]
    async with cashier(agent_options, charges).running():
        await board.decide("task-1", "charge?", approved=True)
        await team["a"].observe("di", "order", "now")
        await board.settle()
        assert [order for order, _ in charges] == ["di"]
        assert "restored" in (await board.task("task-2")).reason
        await board.discard_task("task-3")
        with pytest.raises(Forbidden):
            await team["a"].release_held_work()
        released = await board.release_held_work()
        await board.settle()
    assert (released.runs, released.tasks, await held(board)) == (1, 2, [])
    assert sorted(order for order, _ in charges) == ["ann", "bob", "di"]


async def test_a_held_serial_queue_keeps_its_order(board, team, agent_options, file):
    charges = []
    agent = cashier(agent_options, charges, serial="all")
    await register(agent)
    for order in ("ann", "bob", "cy"):
        await team["a"].observe(order, "order", "now")
    await board.settle(tasks=False)
    await board.export(file)
    await board.restore(file, replace=True)
    await board.discard_task("task-1")
    assert await listed(board.tasks("ready")) == []
    await board.release_held_work()
    assert [task.id async for task in board.tasks("ready")] == ["task-2"]
    async with agent.running():
        await board.settle()
    assert [order for order, _ in charges] == ["bob", "cy"]


def make_overdue(file):
    """As if the file were restored years after its export."""
    with closing(sqlite3.connect(file)) as database, database:
        database.execute("UPDATE rows SET value = ? WHERE part = 'timers'", (b"1",))
        database.execute("UPDATE manifest SET digest = ?", (archive._digest(database),))


async def test_missed_ticks_and_open_batches_wait_too(board, team, agent_options, file):
    agent, woken = Agent("clerk", **agent_options), []

    @agent.every("0 0 1 1 *")
    def yearly(task):
        woken.append("yearly")

    @agent.on("observation.added", batch=2, within=3600)
    def pair(task):
        woken.append("pair")

    async with agent.running():
        await team["a"].observe("s", "v", 1)
        await board.settle()
        await board.export(file)
        make_overdue(file)
        restored = await board.restore(file, replace=True)
        await team["a"].observe("s", "v", 2)
        await board.settle()
        assert (restored.held.schedules, restored.held.events, woken) == (1, 1, [])
        assert [kind for kind, _ in await held(board)] == ["schedule", "task"]
        await board.release_held_work()
        await board.settle()
    assert sorted(woken) == ["pair", "yearly"]


async def test_the_last_request_of_a_restore_can_be_sent_twice(board, file, monkeypatch):
    await board.observe("s", "v", 1)
    await board.export(file)
    call = board._call

    async def call_twice(request):
        if isinstance(request, FinishRestore):
            request = request.model_copy(update={"idempotency_key": "once"})
            await call(request)
            await board.observe("s", "v", 2)
        return await call(request)

    monkeypatch.setattr(board, "_call", call_twice)
    await board.restore(file, replace=True)
    assert [observation.value async for observation in board.observations()] == [1, 2]
