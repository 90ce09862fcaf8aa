async def test_an_erasure_wakes_those_who_listen_for_it(board, team, agent):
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
