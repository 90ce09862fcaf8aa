"""A function that we are given counts as done only if it ran to its end."""

import sys
import threading
from functools import partial

import anyio
import pytest

import blackboard.sync
from blackboard import ActionUnknown, InvalidInput, InvariantBroken
from blackboard.client.agents import worker as worker_module
from blackboard.client.sync_bridge import run_on_loop
from tests.waits import eventually, listed


class NoErrors(Exception):
    def __len__(self):
        return 0


def generator(*arguments):
    yield


async def async_generator(*arguments):
    yield


class GeneratorObject:
    async def __call__(self, *arguments):
        yield


def raises_a_false_error(*arguments):
    raise NoErrors


async def forgets_to_await(task):
    return task.board.observe("s", "seen", 1)


WRAPPED = [lambda *arguments: generator(), lambda *arguments: async_generator()]


@pytest.mark.parametrize(
    "function", [generator, async_generator, partial(generator, 1), GeneratorObject()]
)
def test_a_generator_function_is_refused_as_a_handler_or_a_judge(function):
    worker = blackboard.Agent("worker")
    for declare in (worker.on("observation.added"), worker.every(1), worker.matches("cause")):
        with pytest.raises(InvalidInput, match="yield"):
            declare(function)


async def test_a_handler_that_did_not_run_to_its_end_has_failed(board, agent):
    worker = agent(attempts=1, max_failures=100)
    for number, handler in enumerate([*WRAPPED, raises_a_false_error, forgets_to_await]):
        worker.on("observation.added", subject=f"s{number}")(handler)
    async with worker.running():
        await board.observe_many(
            {"subject": f"s{n}", "attribute": "v", "value": 1} for n in range(4)
        )
        await board.settle()
    errors = [task.error for task in await listed(board.tasks("dead"))]
    for error, cause in zip(errors, ["yield", "yield", "NoErrors", "coroutine"], strict=True):
        assert cause in error.splitlines()[-1]


@pytest.mark.parametrize("function", [generator, async_generator, *WRAPPED, raises_a_false_error])
async def test_a_step_or_an_action_that_did_not_run_to_its_end_is_no_success(board, function):
    async with board.run("job") as run:
        with pytest.raises((InvalidInput, NoErrors)):
            await run.step("step", function)
        with pytest.raises((InvalidInput, ActionUnknown)):
            await run.action("verified", raises_a_false_error, verify=function, timeout=0.05)
        with pytest.raises((InvalidInput, ActionUnknown)):
            await run.action("action", function)
        assert await run.step("step", lambda: "again") == "again"
    assert await listed(board.actions("job", "succeeded")) == []


def test_a_sync_step_gives_each_function_the_board_that_it_can_use(server):
    def plain(board):
        return board.observe("s", "v", 1).subject

    async def awaiting(board):
        return (await board.observe("s", "v", 2)).subject

    with blackboard.sync.connect("sync-steps", url=server.url, token=server.token) as board:
        with board.run("job") as run:
            for function in (plain, awaiting):
                assert run.step(f"{function.__name__} by position", function, board) == "s"
                assert run.step(f"{function.__name__} by name", function, board=board) == "s"
            with pytest.raises(NoErrors):
                run.step("fails", raises_a_false_error)
        board.delete()


@pytest.mark.parametrize("is_plain", [False, True])
async def test_a_handler_can_clean_up_when_its_agent_stops(board, agent, is_plain):
    worker, started = agent(grace=0), threading.Event()

    def is_blocked():
        frames = sys._current_frames().values()
        return started.is_set() or any(frame.f_code is run_on_loop.__code__ for frame in frames)

    def plain(task):
        try:
            task.board.settle()  # It waits for this very task.
        finally:
            task.board.observe("s", "cleaned", True)

    async def hang(task):
        try:
            started.set()
            await anyio.sleep_forever()
        finally:
            await anyio.sleep(0.01)
            await task.board.observe("s", "cleaned", True)

    worker.on("observation.added", attribute="v")(plain if is_plain else hang)
    async with worker.running():
        await board.observe("s", "v", 1)
        await eventually(is_blocked)
    assert len(await listed(board.observations(attribute="cleaned"))) == 1
    assert [task.state for task in await listed(board.tasks())] == ["ready"]


async def test_a_clean_up_that_hangs_is_cancelled(board, agent, monkeypatch):
    monkeypatch.setattr(worker_module, "CLEANUP_TIMEOUT", 0.05)
    worker, started = agent(grace=0), anyio.Event()

    @worker.on("observation.added")
    async def hang(task):
        try:
            started.set()
            await anyio.sleep_forever()
        finally:
            await anyio.sleep_forever()

    async with worker.running():
        await board.observe("s", "v", 1)
        await started.wait()
    assert [task.state for task in await listed(board.tasks())] == ["ready"]


@pytest.mark.parametrize(
    "check", [generator, GeneratorObject(), *WRAPPED, lambda checkpoint: anyio.sleep(0)]
)
async def test_an_invariant_that_did_not_run_does_not_hold(board, check):
    async with board.run("job") as run:
        await run.checkpoint(goal="Ship")
        with pytest.raises((InvalidInput, InvariantBroken), match=r"yield|coroutine"):
            run.invariant("in budget", check)
