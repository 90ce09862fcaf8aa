"""Races that a round hits too rarely, reproduced step by step."""

import anyio
import pytest

from blackboard import LimitExceeded, Unavailable, connect
from blackboard.client import connection
from blackboard.model.operations.observations import Statement
from blackboard.model.scopes import background
from blackboard.model.settings import RedisSettings
from controller.loop import new_lease
from namespaces.board_store import BoardStore
from namespaces.redis.client import open_redis
from namespaces.redis.keys import board_prefix
from namespaces.stores import boards, commits, leases, observations
from tests.proxy import proxy_to
from tests.redis_servers import Redis, until
from tests.waits import eventually, listed


@pytest.mark.parametrize("recovers", [True, False])
async def test_an_applied_write_is_not_rejected_when_its_resend_finds_redis_full(
    tmp_path, start_daemon, monkeypatch, recovers
):
    results, answered = [], anyio.Event()

    async def write():
        try:
            results.append(await proxied.observe("s", "v", 1))
        except (LimitExceeded, Unavailable) as error:
            results.append(error)
        answered.set()

    with Redis(tmp_path) as redis:
        daemon = start_daemon("--redis", redis.url)
        async with (
            proxy_to(daemon) as proxy,
            connect("ops", name="a", url=proxy.url, token=daemon.token) as proxied,
            background() as tasks,
        ):
            proxy.refusing = True
            proxy.lose_reply_with(b"obs-1")
            tasks.start_soon(write)
            await eventually(lambda: proxy.lost)
            redis("CONFIG", "SET", "maxmemory", 1)
            proxy.refusing = False
            with pytest.raises(LimitExceeded, match="nothing was written"):
                # Queued behind the resend, and itself sent only once.
                await proxied.summary()
                await proxied.observe("s", "v", 2)
            if recovers:
                redis("CONFIG", "SET", "maxmemory", 0)
            else:
                monkeypatch.setattr(connection, "RECONNECT_TIMEOUT", 0)
            await answered.wait()
            (stored,) = await listed(proxied.observations())
    if recovers:
        assert results == [stored]
    else:
        assert isinstance(results[0], Unavailable)
        assert "out of memory" in str(results[0])
        assert "may or may not have landed" in str(results[0])


async def observe(board, value):
    row = observations.prepare(Statement(subject="s", attribute="a", value=value), "w", "w")
    await observations.add(board, [({"source": "w", "max_bytes": 10**9}, [row])], 10)


async def end_a_task(board, number):
    outcome = f'[{number},"w","1","failed",false,"ready"]'
    await board.redis.call("RPUSH", board_prefix(board.name) + "task_outcomes", outcome)


@pytest.mark.parametrize("change", [observe, end_a_task])
@pytest.mark.parametrize("is_replaced", [False, True])
async def test_a_turn_that_a_failover_undid_is_not_committed(tmp_path, change, is_replaced):
    with (
        Redis(tmp_path / "old") as primary,
        Redis(tmp_path / "new", f"replicaof 127.0.0.1 {primary.port}") as replica,
    ):
        no_wait = RedisSettings(wait_for_replicas=0)
        async with open_redis(primary.url, no_wait) as to_old, open_redis(replica.url) as to_new:
            old, new, lease = BoardStore(to_old, "ops"), BoardStore(to_new, "ops"), new_lease()
            await old.create()
            assert await leases.take(old, lease)
            until(lambda: replica("EXISTS", board_prefix("ops") + "leases"))
            replica("REPLICAOF", "NO", "ONE")
            await change(old, 1)
            undone = await commits.read_turn(old)
            if is_replaced:
                await change(new, 2)
            assert not await commits.Commit().apply(new, undone, lease.token, "")
            assert (await boards.progress(new)).cursor == 0
            assert await commits.Commit().apply(new, await commits.read_turn(new), lease.token, "")
