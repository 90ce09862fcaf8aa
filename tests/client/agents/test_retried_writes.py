"""What a task writes is kept once, however often the task is delivered."""

from datetime import UTC, datetime

from tests.waits import listed


async def run_thrice(board, agent, write):
    """Returns what `write` returned on each attempt."""
    worker, returned = agent(), []

    @worker.on("observation.added")
    async def flaky(task):
        returned.append(await write(task))
        if task.attempt < 3:
            raise RuntimeError("not yet")

    async with worker.running():
        await board.observe("s", "v", 1)
        await board.settle()
    assert [task.state for task in await listed(board.tasks())] == ["done"]
    return returned


async def test_a_retry_observes_nothing_twice_and_may_find_another_value(board, agent):
    async def write(task):
        await task.board.observe("s", "same", "x", note=f"attempt {task.attempt}")
        await task.board.observe("s", "varies", task.attempt)

    await run_thrice(board, agent, write)
    written = await listed(board.observations(source="worker"))
    assert [(o.attribute, o.value) for o in written] == [
        ("same", "x"), ("varies", 1), ("varies", 2), ("varies", 3),
    ]  # fmt: skip


async def test_an_attempt_that_comes_back_to_a_value_ends_on_it(board, agent):
    async def write(task):
        for status in ("down", "down", "up", "down"):
            await task.board.observe("db", "status", status)

    await run_thrice(board, agent, write)
    assert [o.value async for o in board.observations(subject="db")] == ["down", "up", "down"]
    assert [finding.value for finding in (await board.topic("db", "status")).findings] == ["down"]


async def test_a_retry_sends_no_signal_twice(board, agent):
    async def write(task):
        await task.board.signal("job", "go", "same")
        await task.board.signal("job", "go", "same")
        await task.board.signal("job", "go", task.attempt)

    await run_thrice(board, agent, write)
    async with board.run("job") as run:
        assert [await run.wait("go") for _ in range(5)] == ["same", "same", 1, 2, 3]


async def test_a_retry_gets_the_first_memory_and_may_add_another(board, agent):
    async def write(task):
        same = await task.board.remember(
            "DNS was down", evidence=[task.attempt], observed_at=datetime.now(UTC)
        )
        await task.board.remember(f"attempt {task.attempt}")
        return same

    first, second, third = await run_thrice(board, agent, write)
    assert first == second == third
    texts = [memory.text async for memory in board.memories()]
    assert texts == ["DNS was down", "attempt 1", "attempt 2", "attempt 3"]


async def test_what_one_attempt_writes_twice_is_stored_twice(board, agent):
    turns = ["Ann: ok", "Bob: sure?", "Ann: ok"]

    async def write(task):
        many = await task.board.remember_many({"text": text, "thread": "t"} for text in turns)
        return [*many, await task.board.remember("Ann: ok", thread="t")]

    first, _, third = await run_thrice(board, agent, write)
    assert first == third == await listed(board.memories())
    assert [memory.text for memory in first] == [*turns, "Ann: ok"]


async def test_a_retry_passes_the_version_check_that_it_passed_before(board, agent):
    await run_thrice(board, agent, lambda task: task.board.remember("x", key="k", if_version=0))
    assert [memory.version async for memory in board.memories(history=True)] == [1]


async def test_a_key_ends_with_what_the_last_attempt_wrote(board, agent):
    async def write(task):
        await task.board.remember("trying", key="k")
        if task.attempt < 3:
            await task.board.remember("failed", key="k")

    await run_thrice(board, agent, write)
    assert (await board.memory("k", namespace="worker")).text == "trying"


async def test_each_task_stores_its_own_writes_and_leaves_no_dedup_key_behind(server, board, agent):
    worker = agent()
    worker.on("observation.added")(lambda task: task.board.remember("the same"))
    async with worker.running():
        await board.observe("s", "v", 1)
        await board.observe("t", "v", 1)
        await board.settle()
    assert len(await listed(board.memories())) == 2
    with server.redis() as redis:
        assert redis.keys(f"*{board.name}*task_writes") == []
