from tests.waits import listed


async def test_an_erasure_wakes_the_agents_that_trigger_on_it(board, team, agent):
    worker, seen = agent(), []
    for kind in ("memory.forgotten", "observation.forgotten"):
        worker.on(kind)(lambda task: seen.append((task.event.type, task.event.id)))
    async with worker.running():
        for namespace in ("private/a", "a"):
            memory = await team["a"].remember("gone soon", namespace=namespace)
            await team["a"].forget(id=memory.id, wait=False)
        await team["a"].forget(id=(await team["a"].observe("s", "v", 1)).id, wait=False)
        await board.settle()
    assert [kind for kind, _ in seen] == ["memory.forgotten", "observation.forgotten"]
    assert seen[0][1] == memory.id


async def test_a_retried_latest_only_task_runs_when_there_is_no_newer_event(board, agent):
    worker, attempts = agent(attempts=2), []

    @worker.on("observation.added", latest_only=True)
    async def flaky(task):
        attempts.append(task.attempt)
        if task.attempt < 4:
            raise RuntimeError("not yet")

    async with worker.running():
        await board.observe("s", "v", 1)
        await board.settle()
        await board.retry_task("task-1")
        await board.settle()
    assert attempts == [1, 2, 3, 4]
    assert [(task.state, task.reason) for task in await listed(board.tasks())] == [("done", None)]
