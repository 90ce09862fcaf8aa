from tests.waits import listed


async def test_a_retry_takes_over_the_claims_of_its_earlier_attempt(board, team, agent):
    worker, got = agent(), []

    @worker.on("observation.added")
    async def crawl(task):
        claims = [await task.board.claim("x", "y") for _ in range(3)]
        got.append([claim and claim.key for claim in [*claims, await team["a"].claim("x", "y")]])
        if task.attempt == 1:
            raise RuntimeError("the site was down")
        for claim in filter(None, claims):
            await claim.done()

    async with worker.running():
        await board.observe("s", "v", 1)
        await board.settle()
    assert got == [["x", "y", None, None]] * 2
    assert [claim.state for claim in await listed(board.claims())] == ["done", "done"]


async def test_another_task_of_the_same_agent_does_not_take_over_claims(board, agent):
    worker, got = agent(), []
    worker.on("observation.added")(lambda task: got.append(bool(task.board.claim("x"))))
    async with worker.running():
        await board.observe("s", "v", 1)
        await board.observe("t", "v", 1)
        await board.settle()
    assert got == [True, False]
