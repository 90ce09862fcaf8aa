"""Two controllers get through a turn that takes longer than a lease."""

import threading
import time

import anyio

from blackboard.model.settings import Settings
from controller import loop, supervisor
from controller.corroboration.stage import Corroboration
from namespaces.redis.client import open_redis
from tests.waits import eventually

LEASE = 0.15


async def test_a_turn_that_outlasts_the_lease_is_committed(redis_url, start_daemon, monkeypatch):
    decide, stop = Corroboration.decide, threading.Event()

    async def decide_without_a_pause(stage, turn, commit):
        await decide(stage, turn, commit)
        end = time.thread_time() + (3 * LEASE if turn.entries else 0)
        while time.thread_time() < end:
            pass

    async def control():
        async with open_redis(redis_url) as redis, anyio.create_task_group() as tasks:
            tasks.start_soon(supervisor.Supervisor(redis, Settings()).run)
            await eventually(stop.is_set, 120)
            tasks.cancel_scope.cancel()

    monkeypatch.setattr(Corroboration, "decide", decide_without_a_pause)
    monkeypatch.setattr(supervisor, "_HEARTBEAT_INTERVAL", LEASE / 6)
    for module in (loop, supervisor):
        monkeypatch.setattr(module, "LEASE_TIMEOUT", LEASE)
    gateway = start_daemon("--redis", redis_url, "--role", "gateway")
    async with gateway.connect("slow", "a") as board, anyio.create_task_group() as tasks:
        await board.observe("s", "a", 1)
        for _ in range(2):
            tasks.start_soon(anyio.to_thread.run_sync, anyio.run, control)
        try:
            await board.settle(40)
        finally:
            stop.set()
        assert (await board.topic("s", "a")).findings
