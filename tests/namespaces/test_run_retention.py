"""Ended runs are deleted in bulk, and nothing that they sent is sent again."""

import pytest

from blackboard import Forbidden, RunCancelled
from tests.waits import eventually, listed


async def finish(board, id, sent=None, steps=1):
    async with board.run(id) as run:
        for n in range(steps):
            await run.step(f"step {n}", lambda: "x" * 1000)
        if sent is not None:
            await run.action("mail", lambda key: sent.append(id))
        await run.finish()


async def test_ended_runs_are_deleted_but_their_actions_are_not_repeated(board, team):
    agent, sent = team["a"], []
    await finish(agent, "mailed", sent, steps=20)
    await finish(agent, "quiet")
    async with agent.run("open") as run:
        await run.step("one", lambda: 1)
        size = (await board.summary()).bytes
        assert await board.delete_runs(older_than=3600) == 0
        assert await board.delete_runs(older_than=0, dry_run=True) == 2
        assert await board.delete_runs(older_than=0) == 2
        assert [each.id for each in await listed(board.runs())] == ["open"]
    assert (await board.summary()).bytes < size / 10

    with pytest.raises(RunCancelled, match="was deleted"):
        await finish(agent, "mailed", sent)
    assert sent == ["mailed"]
    await finish(agent, "quiet")
    await board.delete_run("mailed")
    await finish(agent, "mailed", sent)
    assert sent == ["mailed", "mailed"]


async def test_an_agent_may_not_delete_runs(server, board):
    token = await board.create_token("worker", role="agent")
    async with server.connect(board.name, token=token.secret) as agent:
        with pytest.raises(Forbidden):
            await agent.delete_runs(older_than=0)


async def test_the_setting_deletes_ended_runs(start_daemon):
    daemon = start_daemon(config="[retention]\nended_run_seconds = 1")
    async with daemon.connect("ops", "a") as board:
        await finish(board, "mailed", [])

        async def is_gone():
            return not await listed(board.runs())

        await eventually(is_gone)
