"""What is acknowledged survives `kill -9`, of the daemon and of Redis."""

import itertools

import anyio
import psutil

from tests.waits import eventually, listed, take


async def test_every_acknowledged_observation_is_there_once_after_kills_under_load(start_daemon):
    daemon, acknowledged, numbers, stop = start_daemon(), {}, itertools.count(), anyio.Event()

    async def write(board):
        while not stop.is_set():
            number = next(numbers)
            acknowledged[number] = (await board.observe(f"s{number}", "v", number)).seq

    async def more_writes_acknowledged():
        goal = len(acknowledged) + 300
        await eventually(lambda: len(acknowledged) > goal)

    async with daemon.connect("load", "a") as board, board.subscribe() as events:
        async with anyio.create_task_group() as writers:
            for _ in range(16):
                writers.start_soon(write, board)
            for fault in ("redis", "daemon", "both", "scripts"):
                await more_writes_acknowledged()
                if fault == "scripts":
                    daemon.redis().script_flush()
                if fault in ("redis", "both"):
                    daemon.kill_redis()
                if fault in ("daemon", "both"):
                    await daemon.restart()
            await more_writes_acknowledged()
            stop.set()
        await board.settle()
        stored = await listed(board.observations())
        assert sorted((o.value, o.seq) for o in stored) == sorted(acknowledged.items())
        received = await take(events, len(stored))
        assert [event.seq for event in received] == list(range(1, len(stored) + 1))
    assert "Traceback" not in daemon.log.read_text()


async def test_sigterm_stops_everything_cleanly(start_daemon):
    daemon = start_daemon()
    async with daemon.connect("b") as board, board.subscribe():
        await board.observe("s", "v", 1)
        redis = daemon.redis_pid
        assert await anyio.to_thread.run_sync(daemon.stop) == 0
    assert not psutil.pid_exists(redis)
    assert "Traceback" not in daemon.log.read_text()
    async with daemon.start().connect("b") as board:
        assert len(await listed(board.observations())) == 1
