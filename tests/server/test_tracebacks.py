"""A traceback may quote its task's events, so it is as private and as erasable as they are."""

import anyio
import pytest

from blackboard import Agent
from namespaces.redis.keys import board_prefix


def stored_errors(server, board):
    with server.redis() as redis:
        return b" ".join(redis.hvals(board_prefix(board.name) + "task_errors")).decode()


@pytest.fixture
def worker(agent_options):
    return Agent("a", attempts=1, **agent_options)


async def quote(task):
    raise ValueError([event.value for event in task.events])


async def test_one_private_event_in_a_batch_hides_the_traceback(server, board, team, worker):
    worker.on("observation.added", batch=2, own_writes=True)(quote)
    async with worker.running():
        await team["a"].observe("s", "v", "xylophone", namespace="private/a")
        await team["a"].observe("s", "v", "open")
        await board.settle()
    assert "xylophone" in (await board.task("task-1")).error
    token = await board.create_token("onlooker", role="viewer")
    async with server.connect(board.name, token=token.secret) as viewer:
        assert (await viewer.task("task-1")).error is None


async def test_forgetting_an_event_erases_the_tracebacks_of_its_tasks(server, board, worker):
    worker.on("observation.added")(quote)
    async with worker.running():
        await board.observe("doomed", "v", "xylophone")
        await board.observe("kept", "v", "marimba")
        await board.settle()
    assert "xylophone" in stored_errors(server, board)
    await board.forget(subject="doomed", wait=False)
    assert "xylophone" not in stored_errors(server, board)
    assert "marimba" in (await board.task("task-2")).error


async def test_a_task_that_fails_after_its_event_is_erased_stores_no_traceback(
    server, board, worker
):
    started, forgotten = anyio.Event(), anyio.Event()

    @worker.on("observation.added")
    async def late(task):
        started.set()
        await forgotten.wait()
        await quote(task)

    async with worker.running():
        await board.observe("doomed", "v", "xylophone")
        await started.wait()
        await board.forget(subject="doomed", wait=False)
        forgotten.set()
        await board.settle()
    assert (await board.task("task-1")).state == "dead"
    assert "xylophone" not in stored_errors(server, board)
