"""What counts as the same step, action, approval or wait."""

import time
from dataclasses import dataclass
from datetime import timedelta
from functools import partial

import anyio
import pydantic
import pytest

from blackboard import ActionFailed, ActionUnknown, Agent, ReplayMismatch, VersionMismatch
from blackboard.client.runs import actions, steps
from blackboard.client.runs.results import to_json_value
from tests.runs import Destination, pending_approval
from tests.waits import eventually, listed


@dataclass
class Order:
    items: set[str]
    client: object = None


class Basket(pydantic.BaseModel):
    orders: list[Order] = pydantic.Field(alias="Orders")


def price(quantity, *, express=False):
    return 10


async def test_keys_differ_between_boards_of_one_name_and_survive_a_restore(
    board, server, tmp_path
):
    async def key_of(board, name):
        async with board.run("task-1") as run:
            return await run.action(name, lambda key: key)

    first = await key_of(board, "charge")
    await board.export(tmp_path / "export")
    later = await key_of(board, "refund")
    await board.delete()
    assert await key_of(board, "charge") != first
    async with server.connect(f"{board.name}-copy") as copy:
        await copy.restore(tmp_path / "export")
        await copy.release_held_work()
        assert [await key_of(copy, name) for name in ("charge", "refund")] == [first, later]
        await copy.delete()


async def test_a_fork_has_the_keys_of_its_origin(board):
    async with board.run("job") as run:
        await run.checkpoint(stage="start")
    await board.fork("job", 1, "fork")
    keys = set()
    for id in ("job", "fork"):
        async with board.run(id) as run:
            keys.add(await run.action("send", lambda key: key))
    assert len(keys) == 1


@pytest.mark.parametrize("preloaded", [0, 10**6])
async def test_a_step_with_other_arguments_is_an_error(board, monkeypatch, preloaded):
    monkeypatch.setattr(steps, "_MAX_PRELOADED_BYTES", preloaded)
    async with board.run("job") as run:
        await run.step("price", price, 3, express=True)
        await run.step("order", price, Order({"a", "b"}, object()))
    async with board.run("job") as run:
        for argument, call in (
            ("quantity", partial(run.step, "price", price, 7, express=True)),
            ("quantity", partial(run.step, "price", partial(price, "3"), express=True)),
            ("express", partial(run.step, "price", price, 3)),
            ("quantity", partial(run.step, "order", price, Order({"a"}))),
        ):
            with pytest.raises(ReplayMismatch, match=f"argument {argument},"):
                await call()
        assert await run.step("price", price, express=True, quantity=3.0) == 10
        assert await run.step("order", price, Order({"b", "a"}, object())) == 10


async def test_an_action_with_other_arguments_is_an_error_unless_it_failed(board):
    paid = []

    def pay(amount, client, key):
        if amount < 0:
            raise ActionFailed("Not an amount.")
        paid.append(amount)

    async with board.run("job") as run:
        act = partial(run.action, "pay", to="ann@example.com")
        with pytest.raises(ActionFailed):
            await act(partial(pay, -100, object()))
        await act(partial(pay, 100, object()))
        with pytest.raises(ReplayMismatch, match="argument amount"):
            await act(partial(pay, 250, object()))
        await act(partial(pay, 100, object()))
        await act(lambda key: pay(100, None, key))
    assert paid == [100]


def test_a_set_has_one_form_wherever_it_is():
    words = [f"word {number}" for number in range(9)]
    value = {"basket": Basket(Orders=[Order(set(words))]), "sizes": frozenset({100, 3, "a"})}
    assert to_json_value(value) == {
        "basket": {"Orders": [{"items": words, "client": None}]},
        "sizes": [3, 100, "a"],
    }


async def test_a_set_matches_what_was_stored_in_another_order(board):
    async with board.run("job") as run:
        await run.approval("go?", {"to": ["b", "c", "a"]}, timeout=0)
        await run.checkpoint(decisions={"to": ["b", "c", "a"]})
    async with board.run("job") as run:
        assert (await run.approval("go?", {"to": {"a", "b", "c"}}, timeout=0)).expired
        await run.checkpoint(decisions={"to": {"a", "b", "c"}})
    assert len(await listed(board.approvals(state=None))) == 1


async def test_each_event_has_its_own_approvals_waits_and_actions(board, agent):
    worker, mail, seen = agent(), Destination(), []

    @worker.on("observation.added", run="job")
    async def fix(task):
        await task.run.action("greet", mail.send, once_per="run")
        await task.run.approval("restart?", "checkout")
        reply = await task.run.wait("reply")
        try:
            seen.append((reply, await task.run.action("restart", mail.send)))
        except ReplayMismatch as error:
            seen.append((reply, "another event" in str(error)))

    async with worker.running():
        for alert in (1, 2):
            await board.observe("checkout", "alert", alert)
            await pending_approval(board)
            await board.decide("job", "restart?", approved=True)
            await board.signal("job", "reply", alert)
            await board.settle()
    assert (seen, mail.calls) == ([(1, "receipt-2"), (2, True)], 2)


async def test_events_that_wait_at_once_are_decided_apart(board, agent):
    worker, decided = agent(), {}

    @worker.on("observation.added", run="job")
    async def pay(task):
        decided[task.event.value] = bool(await task.run.approval("pay?", task.event.value))

    async with worker.running():
        for amount in (10, 10_000):
            await board.observe(str(amount), "invoice", amount)
        await board.settle()
        with pytest.raises(VersionMismatch, match="several events"):
            await board.decide("job", "pay?", approved=True)
        for each in await listed(board.approvals()):
            await board.decide("job", "pay?", approved=each.details == 10, digest=each.digest)
        await board.settle()
    assert decided == {10: True, 10_000: False}


async def test_each_event_makes_its_own_handoff(board, agent):
    planner, writer, replies = agent("planner"), agent("writer"), []

    @planner.on("observation.added", run="job")
    async def plan(task):
        replies.append(await task.run.handoff("writer", topic="news"))

    @writer.on("run.handoff")
    async def write(task):
        await task.reply(task.id)

    async with planner.running(), writer.running():
        for day in (1, 2):
            await board.observe("news", "day", day)
            await board.settle()
    assert len(set(replies)) == 2


async def test_a_run_that_can_be_reopened_keeps_the_steps_that_name_its_actions(blackboard_sandbox):
    worker, bank = Agent("worker"), Destination()

    @worker.on("observation.added", run="job")
    async def bill(task):
        invoice = await task.run.step("invoice", time.time_ns)
        await task.run.action(f"charge {invoice}", bank.send, once_per="run")

    async with blackboard_sandbox(worker) as box:
        for day in (0, 8):
            await box.board.observe("order", "due", day)
            await box.settle()
            await box.advance(timedelta(days=8))
    assert bank.calls == 1


async def test_a_renamed_unknown_action_is_not_sent_again(board, monkeypatch):
    monkeypatch.setattr(actions, "_REACH_TIMEOUT", 0)
    bank = Destination(OSError())
    async with board.run("job") as run:
        with pytest.raises(ActionUnknown):
            await run.action("charge", bank.send, to="ann@example.com")
    async with board.run("job") as run:
        with pytest.raises(ActionUnknown, match='was="charge"'):
            await run.action("charge card", bank.send)
        await run.action("other", lambda key: 1, to="bob@example.com")
        await run.action("charge card", bank.send, was="charge", idempotent=True)
    async with board.run("job") as run:
        assert await run.action("charge card", bank.send) == "receipt-1"
    assert bank.keys == [(await listed(board.actions("job")))[0].key]


async def test_a_new_action_starts_once_another_branch_reaches_the_unknown_one(board):
    bank = Destination(OSError())
    async with board.run("job") as run:
        with pytest.raises(ActionUnknown):
            await run.action("old", bank.send)
    async with board.run("job") as run, anyio.create_task_group() as tasks:
        tasks.start_soon(run.action, "new", bank.send)
        await run.step("first", int)
        await run.action("old", bank.send, idempotent=True)
    assert len(set(bank.keys)) == 2


async def test_each_sleep_of_a_loop_sleeps_and_none_does_on_resume(board):
    async with board.run("job") as run:
        for _ in range(3):
            await run.sleep("poll", 0.01)
    async with board.run("job") as run:
        for duration in (3600, -5, timedelta(days=-1)):
            await run.sleep("poll", duration)
        assert await run.wait("reply", timeout=-1, default="late") == "late"
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(run.sleep, "poll", 3600)
            await eventually(lambda: listed(board.runs("waiting")))
            tasks.cancel_scope.cancel()


async def test_branches_replay_their_own_waits_in_any_order(board):
    async def branch(run, name, got):
        await run.step(name, int)
        got[name] = await run.wait("reply")

    for value in (1, 2):
        await board.signal("job", "reply", value)
    for order in ("ab", "ba"):
        got = {}
        async with board.run("job") as run:
            for name in order:
                async with anyio.create_task_group() as tasks:
                    tasks.start_soon(branch, run, name, got)
        assert got == {"a": 1, "b": 2}


async def test_a_branch_that_is_the_first_to_use_a_tasks_run_replays_its_signal(board, agent):
    worker, got = agent(), []

    @worker.on("observation.added")
    async def handle(task):
        async def branch():
            await task.run.step("prepare", int)
            got.append(await task.run.wait("reply"))
            await task.run.approval("go on")

        async with anyio.create_task_group() as tasks:
            tasks.start_soon(branch)

    await board.signal("task-1", "reply", "yes")
    async with worker.running():
        await board.observe("s", "v", 1)
        await board.settle()
        await board.decide("task-1", "go on", approved=True)
        await board.settle()
    assert (got, [task.state async for task in board.tasks()]) == (["yes", "yes"], ["done"])
