"""The run that hands work over gets a result or an error."""

import anyio
import pytest

from benchmarks.handoffs import Totals, harness
from blackboard import Agent, HandoffFailed
from tests.waits import eventually, listed


async def failure_of(run, **fields):
    with pytest.raises(HandoffFailed) as raised:
        await run.handoff("worker", **fields)
    return raised.value.details["reason"]


async def test_a_dead_task_fails_its_handoff_also_on_resume(board, agent):
    worker = agent(attempts=1)

    @worker.on("run.handoff")
    async def divide(task):
        await task.reply(1 / task.event.fields["by"])

    async with worker.running():
        for _ in range(2):
            async with board.run("job") as run:
                assert await failure_of(run, by=0) == "dead"
                assert await run.handoff("worker", by=2) == 0.5


async def test_a_fork_keeps_earlier_replies_and_does_not_wait_for_its_origins(board, agent):
    worker = agent()

    @worker.on("run.handoff")
    async def double(task):
        await task.reply(2 * task.event.fields["item"])

    async with worker.running():
        async with board.run("job") as run:
            assert await run.handoff("worker", item=1) == 2
            await run.handoff("worker", wait=False, item=2)
            await run.checkpoint()
            assert await run.handoff("worker", item=2) == 4
        await board.fork("job", 1, "copy")
        async with board.run("copy") as run:
            assert await run.handoff("worker", item=1) == 2
            assert await failure_of(run, item=2) == "forked"
            assert await run.handoff("worker", item=2, attempt=2) == 4


@pytest.mark.parametrize("how", ["discard", "remove", "replace"])
async def test_a_task_that_never_runs_fails_its_handoff(board, agent, how):
    worker = agent()
    worker.on("run.handoff", latest_only=how == "replace")(lambda task: None)
    async with worker.running():
        pass

    async def end_it():
        (task,) = await eventually(lambda: listed(board.tasks()))
        if how == "discard":
            await board.discard_task(task.id)
        elif how == "remove":
            await board.remove_agent("worker")
        else:
            await run.handoff("worker", wait=False, item=2)

    async with board.run("job") as run, anyio.create_task_group() as tasks:
        tasks.start_soon(end_it)
        assert await failure_of(run) == ("replaced" if how == "replace" else "discarded")


async def test_a_parked_task_that_is_discarded_wakes_a_suspended_planner(start_daemon):
    daemon = start_daemon(config="[dispatch]\nbudget = 1")
    planner, worker = (
        Agent(name, url=daemon.url, token=daemon.token) for name in ("planner", "worker")
    )
    worker.on("run.handoff")(lambda task: None)
    reasons = []

    @planner.on("observation.added")
    async def plan(task):
        reasons.append(await failure_of(task.run))

    async with worker.running(), planner.running(), daemon.connect("default") as board:
        await board.observe("job", "start", 1)
        (task,) = await eventually(lambda: listed(board.tasks("parked")))
        await eventually(lambda: listed(board.tasks("waiting")))
        await board.discard_task(task.id)
        assert await eventually(lambda: reasons) == ["discarded"]


async def test_a_handoff_that_no_trigger_matches_fails(board, agent):
    worker = agent()
    worker.on("observation.added")(lambda task: None)
    async with worker.running(), board.run("job") as run:
        assert await failure_of(run) == "unmatched"


@pytest.mark.slow
async def test_each_item_has_one_outcome_whoever_is_killed(start_daemon, tmp_path):
    totals = await harness(start_daemon(), tmp_path, items=40, kills=3, seed=1)
    assert totals == Totals(kills=3, missing=0, ambiguous=0, wrong=0)
