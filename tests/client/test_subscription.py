from tests.waits import eventually, take


async def test_abandoned_subscriptions_do_not_count_against_the_limit(board):
    await board.observe("s", "v", 1)
    await board.settle()
    for _ in range(board._connection.welcome.limits.subscriptions + 1):
        async for _ in board.subscribe(after=0):
            break
    assert len(board._connection.listeners) == 1


async def test_an_abandoned_subscription_with_unread_pushes_is_closed_too(board):
    events = await board.subscribe().__aenter__()
    for count in (1, 2):
        await board.observe("s", "v", count)
        await eventually(lambda: len(events._queue.pushes) == count)  # noqa: B023, F821
    del events
    async with board.subscribe(after=0) as fresh:
        await take(fresh, 1)
    assert not board._connection.listeners
