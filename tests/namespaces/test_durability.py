"""Under the default settings, no write is acknowledged that an external Redis would lose."""

import asyncio
from contextlib import suppress

import anyio
import pytest

from blackboard import SetupError, Unavailable
from blackboard.cli.diagnostics import diagnose
from blackboard.model.scopes import background
from blackboard.model.settings import RedisSettings
from blackboard.server.daemon import Options, serving
from namespaces.redis import durability, replicas
from namespaces.redis.client import open_redis
from namespaces.redis.errors import ACL_RULES
from namespaces.redis.keys import board_prefix
from tests.faults.destination import listening
from tests.proxy import Proxy
from tests.redis_servers import Redis, until
from tests.waits import eventually

KEY = board_prefix("ops") + "meta"
SHORT_WAIT = RedisSettings(replica_timeout=0.05)


async def can_write(client):
    with suppress(Unavailable):
        return await client.call("SET", KEY, "written")
    return False


@pytest.fixture
def primary(tmp_path):
    with Redis(tmp_path / "primary") as redis:
        yield redis


@pytest.fixture
def replica(tmp_path):
    """A Redis for `attach`."""
    with Redis(tmp_path / "replica") as redis:
        yield redis


def attach(replica, primary):
    replica("REPLICAOF", "127.0.0.1", primary.port)
    until(primary.replicas_online)


@pytest.mark.parametrize(
    ("setting", "too_strict", "opt_out"),
    [
        ("appendonly no", "everysec", "none"),
        ("appendfsync no", "everysec", "none"),
        ("no-appendfsync-on-rewrite yes", "everysec", "none"),
        ("appendfsync everysec", "always", "everysec"),
    ],
)
async def test_a_redis_that_would_lose_writes_is_refused_unless_that_is_accepted(
    tmp_path, setting, too_strict, opt_out
):
    async def doctor_on_redis(level):
        (config := tmp_path / "config.toml").write_text(f'[redis]\nmin_durability = "{level}"')
        (found,) = [d async for d in diagnose(config, redis.url, None) if d.about == "Redis"]
        assert setting in found.message
        return found.state

    with Redis(tmp_path / "redis", setting) as redis:
        with pytest.raises(SetupError, match=f'{setting}.* min_durability = "{opt_out}"'):
            async with serving(Options(tmp_path / "data", port=0, redis=redis.url)):
                pass
        assert await doctor_on_redis(too_strict) == "problem"
        assert await doctor_on_redis(opt_out) == "warning"


async def test_an_evicting_redis_is_always_refused_and_a_nearly_full_one_is_named(primary):
    primary("CONFIG", "SET", "maxmemory", 1)
    async with open_redis(primary.url, RedisSettings(min_durability="none")) as client:
        (warning,) = await durability.inspect(client)
        assert "of its maxmemory" in warning
        primary("CONFIG", "SET", "maxmemory-policy", "allkeys-lru")
        with pytest.raises(SetupError, match="noeviction"):
            await durability.inspect(client)


async def test_a_redis_that_hides_its_config_is_judged_by_what_it_shows(tmp_path):
    with Redis(tmp_path, "rename-command CONFIG HIDDEN") as redis:
        async with open_redis(redis.url) as client:
            (warning,) = await durability.inspect(client)
            assert "unknown" in warning and "appendfsync always" in warning
            redis("HIDDEN", "SET", "appendonly", "no")
            with pytest.raises(SetupError, match="appendonly no"):
                await durability.inspect(client)


async def test_writes_stop_while_a_running_redis_has_unsafe_settings(primary, monkeypatch):
    monkeypatch.setattr(durability, "CHECK_INTERVAL", 0.01)
    async with open_redis(primary.url) as client, background() as tasks:
        tasks.start_soon(durability.enforce, client)
        primary("CONFIG", "SET", "appendfsync", "no")
        await eventually(lambda: client.unsafe_nodes)
        with pytest.raises(Unavailable, match="appendfsync no"):
            await client.call("SET", KEY, "lost")
        assert await client.call("GET", KEY) is None
        primary("CONFIG", "SET", "appendfsync", "always")
        await eventually(lambda: can_write(client))


async def test_a_write_waits_for_a_replica_that_comes_lags_and_goes(primary, replica, monkeypatch):
    async with open_redis(primary.url, SHORT_WAIT) as client:
        assert await can_write(client)
        attach(replica, primary)
        replica.freeze()
        assert not await can_write(client)
        async with open_redis(primary.url, RedisSettings(wait_for_replicas=0)) as opted_out:
            assert await can_write(opted_out)
        replica.thaw()
        await eventually(lambda: can_write(client))
        replica.kill()
        until(lambda: not primary.replicas_online())
        monkeypatch.setattr(replicas, "FAILOVER_GRACE", 0)
        assert not await can_write(client)
        monkeypatch.setattr(replicas, "RECONNECT_GRACE", 0)
        assert await can_write(client)


async def test_writes_follow_a_failover_behind_one_address(primary, replica, monkeypatch):
    attach(replica, primary)
    proxy = Proxy(primary.port)
    async with (
        listening(proxy.carry) as port,
        open_redis(f"redis://127.0.0.1:{port}", SHORT_WAIT) as client,
    ):
        await eventually(lambda: can_write(client))
        assert b"role:master" in await client.call("INFO", "replication")
        primary("FAILOVER")
        until(lambda: primary.client.info()["master_failover_state"] == "no-failover")
        proxy.port = replica.port
        await eventually(lambda: can_write(client))
        assert b"role:master" in await client.call("INFO", "replication")

        # The next primary has no replica, so it is given only the short time for one to attach.
        replica.kill()
        primary("REPLICAOF", "NO", "ONE")
        proxy.port = primary.port
        assert not any([await can_write(client) for _ in range(5)])
        monkeypatch.setattr(replicas, "FAILOVER_GRACE", 0)
        await eventually(lambda: can_write(client))


async def test_a_primary_that_most_sentinels_do_not_confirm_never_writes_alone(
    tmp_path, primary, replica, monkeypatch
):
    monkeypatch.setattr(replicas, "RECONNECT_GRACE", 0)
    attach(replica, primary)
    line = f"sentinel monitor b 127.0.0.1 {primary.port} 2"
    with (
        Redis(tmp_path / "near", line, sentinel=True) as near,
        Redis(tmp_path / "far", line, sentinel=True) as far,
    ):
        url = f"redis+sentinel://{near.address},{far.address}/b"
        async with open_redis(url, SHORT_WAIT) as client:
            # Only the sentinels can tell the client that there was a replica.
            until(lambda: near.client.info("sentinel")["master0"]["slaves"])
            far.kill()
            replica.kill()
            until(lambda: not primary.replicas_online())
            assert not await can_write(client)
            far.start()
            await eventually(lambda: can_write(client))


@pytest.mark.parametrize(
    ("denied", "cause"), [("@scripting", "evalsha"), ("eval", "eval"), ("@sortedset", "zadd")]
)
async def test_the_doctor_names_a_command_that_the_user_may_not_run(primary, denied, cause):
    primary("ACL", "SETUSER", "board", "on", ">pw", *ACL_RULES.split(), f"-{denied}")
    url = f"redis://board:pw@{primary.address}"
    (found,) = [d async for d in diagnose(None, url, None) if d.about == "Redis"]
    assert found.state == "problem"
    assert cause in found.message.lower() and ACL_RULES in found.message


async def test_a_redis_without_wait_is_refused_once_it_has_a_replica(tmp_path, replica):
    with Redis(tmp_path / "hosted", 'rename-command WAIT ""') as primary:
        async with open_redis(primary.url) as client:
            (warning,) = await durability.inspect(client)
            assert "refuses WAIT" in warning
            assert await can_write(client)
            attach(replica, primary)
            with pytest.raises(SetupError, match=r"refuses WAIT.* wait_for_replicas = 0"):
                await durability.inspect(client)
            with pytest.raises(Unavailable, match=r"refuses WAIT.* wait_for_replicas = 0"):
                await client.call("SET", KEY, "unconfirmed")
        async with open_redis(primary.url, RedisSettings(wait_for_replicas=0)) as opted_out:
            await durability.inspect(opted_out)
            assert await can_write(opted_out)


async def test_a_hidden_eviction_policy_is_named_as_unknown_beside_other_warnings(primary):
    class Hiding(Proxy):
        def change_reply(self, data):
            return data.replace(b"maxmemory_policy", b"hidden_by_vendor")

    primary("CONFIG", "SET", "appendfsync", "everysec")
    settings = RedisSettings(min_durability="everysec")
    async with (
        listening(Hiding(primary.port).carry) as port,
        open_redis(f"redis://127.0.0.1:{port}", settings) as client,
    ):
        weak, hidden = await durability.inspect(client)
    assert "everysec" in weak
    assert "unknown" in hidden and "maxmemory-policy noeviction" in hidden


async def test_no_command_fails_after_redis_has_closed_idle_connections(primary):
    async with open_redis(primary.url) as client:

        async def use_every_connection():
            replies = []
            for _ in range(20):
                replies += [client.call("SET", KEY, "a"), client.call("EXISTS", KEY)]
                await anyio.lowlevel.checkpoint()
            await asyncio.gather(*replies)

        await use_every_connection()
        primary("CONFIG", "SET", "timeout", 1)
        await eventually(lambda: len(primary.client.client_list("normal")) == 1)
        await use_every_connection()
        assert client.traffic.failures == 0
