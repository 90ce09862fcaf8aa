"""A process runs a task only while it holds the task's lease."""

import threading

import anyio
import pytest

import blackboard.sync
from blackboard import Unauthorized
from tests.waits import eventually, listed


@pytest.mark.parametrize("is_plain", [False, True])
async def test_discarding_a_task_that_hangs_frees_its_worker(board, agent, is_plain):
    worker, seen, over = agent(lease=3), [], threading.Event()

    def plain(task):
        seen.append(task.event.subject)
        if task.event.subject == "stuck":
            over.wait(60)

    async def hang(task):
        seen.append(task.event.subject)
        if task.event.subject == "stuck":
            await anyio.sleep_forever()

    worker.on("observation.added")(plain if is_plain else hang)
    async with worker.running():
        await board.observe("stuck", "v", 1)
        await board.observe("next", "v", 1)
        await eventually(lambda: seen)
        await board.discard_task("task-1")
        await board.settle(timeout=30)
    over.set()
    assert seen == ["stuck", "next"]


async def test_an_action_in_flight_keeps_its_receipt_when_its_task_is_lost(board, agent):
    worker, seen, landed = agent(lease=3, concurrency=2), [], anyio.Event()

    async def send(key):
        seen.append("sending")
        await landed.wait()
        return "receipt"

    @worker.on("observation.added", subject="send", run="job")
    async def act(task):
        await task.run.action("mail", send)

    @worker.on("observation.added", subject="hang")
    async def hang(task):
        seen.append("hanging")
        try:
            await anyio.sleep_forever()
        finally:
            landed.set()

    async with worker.running():
        await board.observe("send", "v", 1)
        await board.observe("hang", "v", 1)
        await eventually(lambda: len(seen) == 2)
        await board.discard_task("task-1")
        await board.discard_task("task-2")
        await eventually(landed.is_set, 20)
        (action,) = await eventually(lambda: listed(board.actions("job", "succeeded")))
    assert action.result == "receipt"


async def test_tasks_taken_together_keep_their_leases_while_the_first_blocks_the_loop(board, agent):
    worker, seen = agent(lease=1.5, concurrency=2), []

    @worker.on("observation.added")
    async def block(task):
        seen.append((task.event.subject, task.attempt))
        if len(seen) == 1:
            threading.Event().wait(4.5)

    async with worker.running():
        pass
    await board.observe_many({"subject": s, "attribute": "v", "value": 1} for s in "xy")
    await board.settle(tasks=False)
    async with worker.running():
        await board.settle()
    assert seen == [("x", 1), ("y", 1)]


async def test_a_task_that_was_reassigned_while_the_loop_was_blocked_is_not_started(
    board, agent, agent_options
):
    worker, rival, seen = agent(lease=2, concurrency=2), agent(), []
    rival.on("observation.added")(lambda task: seen.append("rival"))
    worker.on("observation.added")(lambda task: seen.append("worker"))

    def until(operator, look):
        while not any(map(look, operator.tasks())):
            threading.Event().wait(0.02)

    async with worker.running() as own:
        await own.summary()
        # Sync calls block this loop, with the worker's request for tasks in flight.
        with blackboard.sync.connect(**agent_options) as operator:
            operator.observe("s", "v", 1)
            operator.settle(tasks=False)
            with rival.running():
                until(operator, lambda task: task.state == "done")
        await board.observe("t", "v", 1)
        await board.settle()
    assert seen == ["rival", "worker"]


async def test_a_revoked_agent_raises_the_error_and_not_a_group(board, agent):
    token = await board.create_token("worker")
    worker = agent(token=token.secret)
    with pytest.raises(Unauthorized, match="revoked"):
        async with worker.running():
            await board.revoke_token(token.id)
            await anyio.sleep(60)
