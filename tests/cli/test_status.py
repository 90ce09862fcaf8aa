from blackboard import Agent


async def test_status_is_healthy_until_something_needs_attention(shell, board, team, agent_options):
    await team["a"].observe("s", "cause", "dns")
    await team["b"].observe("s", "cause", "disk")
    assert "healthy" in shell("status", "--check")

    clumsy = Agent("clumsy", attempts=1, **agent_options)

    @clumsy.on("observation.added", attribute="plate")
    async def carry(task):
        raise RuntimeError

    async with clumsy.running():
        await board.observe("first", "plate", 1)
        await board.settle()
    await board.observe("second", "plate", 2)
    await board.settle(tasks=False)

    checked = shell.run("status", "--check")
    assert checked.returncode == 1
    assert "1 task is dead: see blackboard tasks --state dead" in checked.stdout
    assert '"clumsy" is away, with 1 task ready' in checked.stdout
    (status,) = shell.json("status")
    assert (status["conflicts"], status["tasks"]["dead"], len(status["problems"])) == (1, 1, 2)


async def test_status_shows_the_recall_mode(shell, board):
    await board.memory_status()  # However slowly the index starts.
    assert "Recall goes by text and graph." in shell("status")
    assert shell.json("status")[0]["embedding_model"] is None
