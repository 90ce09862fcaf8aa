import threading
from dataclasses import dataclass
from datetime import date, timedelta
from decimal import Decimal
from functools import partial

import anyio
import pydantic
import pytest

import blackboard.sync
from blackboard import (
    Forbidden,
    InvalidInput,
    LeaseLost,
    LimitExceeded,
    NotFound,
    RunBusy,
    RunCancelled,
    WrongState,
)
from blackboard.client.runs import steps
from blackboard.client.runs.lease import RunLease
from tests.runs import until_free
from tests.server.test_observations import AWKWARD
from tests.waits import eventually, listed, take


def never(*_):
    raise AssertionError("It was run again.")


class Invoice(pydantic.BaseModel):
    total: Decimal = pydantic.Field(alias="Total")
    due: date


@dataclass
class Point:
    x: int
    tags: set[str]


@pytest.mark.parametrize(
    ("annotation", "value"),
    [
        (tuple[int, str], (1, "a")),
        (tuple, (1, "a")),
        (date, date(2026, 1, 2)),
        (Invoice, Invoice(Total="1.10", due=date(2026, 1, 2))),
        ("list[Point]", [Point(1, {"a"})]),
        (dict[int, timedelta], {1: timedelta(hours=1)}),
        (None, None),
    ],
)
async def test_a_result_has_the_same_type_first_time_and_resumed(board, annotation, value):
    calls = []

    def make(_):
        calls.append(1)
        return value

    make.__annotations__["return"] = annotation
    for _ in range(2):
        async with board.run("job") as run:
            result = await run.step("make", partial(make, 1))
        assert (type(result), result) == (type(value), value)
    assert calls == [1]


@pytest.mark.parametrize("preloaded", [0, 10**6])
async def test_a_result_needs_no_annotation(board, monkeypatch, preloaded):
    monkeypatch.setattr(steps, "_MAX_PRELOADED_BYTES", preloaded)
    for make in (lambda: ((1, 2), date(2026, 1, 2), AWKWARD), never):
        async with board.run("job") as run:
            result = await run.step("make", make)
        assert repr(result) == repr(((1, 2), date(2026, 1, 2), AWKWARD))


async def test_a_result_that_cannot_be_decoded_is_refused_and_the_name_stays_free(board):
    def wrong() -> int:
        return "many"

    def text() -> int:
        return "5"

    async with board.run("job") as run:
        for make in (wrong, text, object, lambda: "x" * 2**21):
            with pytest.raises(InvalidInput, match="result"):
                await run.step("make", make)
        assert await run.step("make", lambda name, fn: name + fn, name="a", fn="b") == "ab"


async def test_steps_replay_by_name_in_any_order_and_a_name_is_used_once(board):
    async with board.run("job") as run:
        assert not run.resumed
        await run.step("a", lambda: 1)
        with pytest.raises(ZeroDivisionError):
            await run.step("b", lambda: 1 / 0)
        await run.step("b", lambda: 2)
        with pytest.raises(InvalidInput, match='"a" already'):
            await run.step("a", lambda: 3)
    async with board.run("job") as run:
        assert run.resumed
        assert [await run.step(name, never) for name in "ba"] == [2, 1]


async def test_of_many_who_resume_at_once_one_gets_the_run(team):
    refused, all_tried = [], anyio.Event()
    async with team["a"].run("job"):
        for name in "bcde":
            await team["a"].grant_run("job", name)

    async def enter(board):
        try:
            async with board.run("job"):
                await all_tried.wait()
        except RunBusy as error:
            refused.append(error.details["holder"])
            if len(refused) == len(team) - 1:
                all_tried.set()

    async with anyio.create_task_group() as tasks:
        for board in team.values():
            tasks.start_soon(enter, board)
    assert (len(refused), len(set(refused))) == (4, 1)
    async with team["a"].run("job") as run:
        assert run.resumed
    with pytest.raises(LeaseLost):
        await run.step("late", never)


async def test_a_killed_holder_leaves_its_finished_steps(board, holder_process):
    holder_process("await run.step('a', lambda: 'kept'); await run.step('b', die)")
    await until_free(board)
    async with board.run("job") as run:
        assert [await run.step("a", never), await run.step("b", lambda: 2)] == ["kept", 2]


async def test_a_finished_run_replays_and_starts_nothing(board):
    async with board.run("job") as run:
        await run.step("a", lambda: 1)
        await run.action("send", lambda key: "receipt")
        await run.records.add(["x"])
        await run.finish({"fixed": True}, lessons=["Check DNS first."])
    async with board.run("job") as run, board.run("job"):
        assert (await run.step("a", never), await run.action("send", never)) == (1, "receipt")
        assert await listed(run.records.pending("stage")) == []
        for start in (run.step, run.action):
            with pytest.raises(WrongState, match="has finished"):
                await start("new", never)
        await run.finish("other")
    (summary,) = await listed(board.runs("finished"))
    assert (summary.outcome, summary.lessons) == ({"fixed": True}, ["Check DNS first."])
    started, finished = await take(board.subscribe("run.*", after=0, subject="job"), 2)
    assert (started.type, finished.outcome) == ("run.started", {"fixed": True})


async def test_a_failed_run_records_its_error_and_can_be_entered_again(board):
    with pytest.raises(KeyError):
        async with board.run("job"):
            raise KeyError("host")
    (event,) = await take(board.subscribe("run.failed", after=0), 1)
    assert (event.state, event.error) == ("failed", "KeyError: 'host'")
    async with board.run("job"):
        assert (await board.run_summary("job")).state == "running"
    assert (await board.run_summary("job")).state == "open"


async def test_steps_expire_after_the_end_and_the_ledger_stays(board):
    async with board.run("job", retention=timedelta(milliseconds=1)) as run:
        await run.step("a", lambda: 1)
        await run.action("send", lambda key: "receipt")
        await run.finish("done")

    async def expired():
        return (await board.run_summary("job")).steps_expired

    await eventually(expired)
    async with board.run("job") as run:
        assert await run.action("send", never) == "receipt"
        with pytest.raises(WrongState, match="expired"):
            await run.step("a", never)


async def test_a_paused_run_starts_nothing_until_it_is_resumed(board, monkeypatch):
    done, replies, wait = [], [], RunLease.wait_for_retry
    monkeypatch.setattr(steps, "_MAX_CHECK_AGE", 3600)
    monkeypatch.setattr(
        RunLease, "wait_for_retry", lambda *given: replies.append(1) or wait(*given)
    )
    async with board.run("job") as run:
        await run.step("first", int)
        assert (await board.pause("job")).state == "paused"
        async with anyio.create_task_group() as tasks:
            for start in (run.step, run.action):
                before = len(replies)
                tasks.start_soon(start, "early", lambda *_: done.append(1))
                # The server has answered that the call must wait, or else the function has run.
                await eventually(lambda before=before: done or len(replies) > before)
                assert done == []
            assert await listed(board.actions()) == []
            await board.resume("job")
    assert done == [1, 1]


async def test_a_cancelled_run_is_over_and_only_then_can_be_deleted(board, team, server):
    async with team["a"].run("job") as run:
        await run.records.add(range(700))
        await run.action("send", lambda key: 1)
        with pytest.raises(Forbidden):
            await team["a"].cancel("job")
        with pytest.raises(WrongState, match="Cancel it first"):
            await board.delete_run("job")
        await board.cancel("job", reason="wrong list")
        with pytest.raises(RunCancelled, match="wrong list"):
            await run.step("a", never)
    with pytest.raises(RunCancelled):
        async with board.run("job"):
            pass
    await board.delete_run("job")
    with pytest.raises(NotFound):
        await board.report("job")
    with server.redis() as redis:
        assert redis.keys(f"*{board.name}*:run*") == []
    assert [event.erased for event in await take(board.subscribe("run.*", after=0), 2)] == [
        True
    ] * 2


async def test_runs_are_listed_newest_first_across_pages(board):
    ids = [f"job/{number}" for number in range(205)]
    for id in ids:
        await board.signal(id, "go")
    assert [run.id for run in await listed(board.runs())] == ids[::-1]
    assert [run.id for run in await listed(board.runs("open", id="*/7"))] == ["job/7"]


async def test_a_step_past_the_limit_is_refused_before_it_runs(start_daemon):
    daemon = start_daemon(config="[limits]\nrun_steps = 2")
    async with daemon.connect("b") as board, board.run("job") as run:
        for name in "ab":
            await run.step(name, lambda: 1)
        with pytest.raises(LimitExceeded, match="run_steps"):
            await run.step("c", never)


def test_the_sync_api_runs_functions_on_the_calling_thread(server):
    with blackboard.sync.connect("sync-runs", url=server.url, token=server.token) as board:
        with board.run("job") as run:
            assert run.step("where", threading.get_ident) == threading.get_ident()
            run.invariant("has a goal", lambda checkpoint: bool(checkpoint.goal))
            run.records.add(["a", "b"])
            for record in run.records.pending("send"):
                receipt = run.action(f"send:{record.id}", lambda key: threading.get_ident())
                record.done("sent", result=receipt)
            run.checkpoint(goal="greet")
            board.signal("job", "go", 7)
            assert (run.wait("go"), run.last.goal, receipt) == (7, "greet", threading.get_ident())
        assert board.report("job").outcomes == {"sent": 2}
        board.delete()
