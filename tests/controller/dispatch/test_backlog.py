"""A turn creates a bounded number of tasks, and a full board gets none."""

import pytest

from blackboard import NotSettled
from blackboard.client.calls.blobs import Blobs
from blackboard.model.operations.agents import RegisterAgent
from blackboard.model.settings import Settings
from controller.dispatch.backlog import MAX_MATCHES
from controller.dispatch.stage import DispatchStage
from controller.loop import new_lease
from namespaces.board_store import BoardStore
from namespaces.redis.client import open_redis
from namespaces.stores import boards, commits, leases, tasks
from tests.waits import eventually

TRIGGERS, ROWS = 60, 50


async def fan_out(board):
    triggers = [
        {"handler": f"h{n}", "conditions": [{"type": "observation.added"}], "own_writes": True}
        for n in range(TRIGGERS)
    ]
    await board._call(RegisterAgent.of(triggers=triggers))
    await board.observe_many(
        [{"subject": f"s{n}", "attribute": "a", "value": 1} for n in range(ROWS)]
    )


async def test_a_large_fan_out_takes_many_short_commits_and_loses_no_task(redis_url, start_daemon):
    gateway = start_daemon("--redis", redis_url, "--role", "gateway")
    async with gateway.connect("wide", "a") as board, open_redis(redis_url) as client:
        await fan_out(board)
        store, lease, sizes = BoardStore(client, "wide"), new_lease(30), []
        await leases.take(store, lease)
        while (turn := await commits.read_turn(store)).dispatched < turn.head:
            commit = commits.Commit()
            await DispatchStage(store, Settings()).decide(turn, commit)
            assert await commit.apply(store, turn, lease.token, "")
            sizes.append((await boards.progress(store)).active_tasks - sum(sizes))
        created = await tasks.fetch(store, range(1, sum(sizes) + 1))
    assert max(sizes) < MAX_MATCHES + TRIGGERS
    assert len({(task["handler"], task["seqs"]) for task in created}) == sum(sizes) == 3000


async def test_tasks_wait_while_the_board_is_full_and_findings_do_not(start_daemon):
    daemon = start_daemon(config="[limits]\nboard_bytes = 2_000_000")
    async with daemon.connect("wide", "a") as board, daemon.connect("wide") as operator:
        await Blobs(board, "a").put({"ballast": bytes(1_200_000)})
        await fan_out(board)
        await board.settle(tasks=False)
        summary = await board.summary()
        assert summary.bytes < 2_400_000
        assert "The board is full" in summary.problems[0]
        assert (await board.topic(f"s{ROWS - 1}", "a")).findings
        with pytest.raises(NotSettled, match="too full"):
            await board.settle(0.05)

        await Blobs(board, "a").delete("ballast")

        async def has_every_task():
            return (await anext(operator.agents())).tasks["ready"] == TRIGGERS * ROWS

        await eventually(has_every_task)
        assert not (await board.summary()).problems
