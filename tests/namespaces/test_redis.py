"""Blackboard on an external Redis: one server, a Sentinel group, a cluster."""

import asyncio
import itertools
import time
from contextlib import asynccontextmanager, suppress

import anyio
import pytest
import trustme
from anyio.to_thread import run_sync
from redis import ResponseError

from blackboard import SetupError, Unavailable
from blackboard.model.operations.observations import Statement
from blackboard.model.settings import RedisSettings
from namespaces.board_store import BoardStore
from namespaces.redis import durability, pipelining, urls
from namespaces.redis.client import open_redis
from namespaces.redis.errors import ACL_RULES
from namespaces.redis.keys import board_prefix
from namespaces.stores import boards, observations
from tests.redis_servers import Cluster, Redis, Sentinels, free_port, until
from tests.waits import eventually, listed, take

WAIT_FOR_A_REPLICA = "[redis]\nwait_for_replicas = 1\n"


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("cluster"), replicated=True) as running:
        yield running


async def can_read(client):
    with suppress(Unavailable):
        await client.call("EXISTS", board_prefix("ops") + "meta")
        return True
    return False


@asynccontextmanager
async def under_load(daemon, name):
    """Writes throughout the block, then checks that each acknowledged write is there once.

    Yields a function that waits for more writes to be acknowledged.
    """
    acknowledged, numbers, stop = {}, itertools.count(), anyio.Event()

    async def write():
        while not stop.is_set():
            subject = f"s{next(numbers)}"
            acknowledged[subject] = (await board.observe(subject, "state", "up")).seq
            await anyio.sleep(0.01)

    async def progress():
        enough = len(acknowledged) + 40
        await eventually(lambda: len(acknowledged) >= enough)

    async with daemon.connect(name, "writer") as board:
        async with anyio.create_task_group() as tasks:
            for _ in range(8):
                tasks.start_soon(write)
            await progress()
            yield progress
            stop.set()
        stored = [(o.subject, o.seq) async for o in board.observations()]
        assert sorted(stored) == sorted(acknowledged.items())
        await board.settle(timeout=60)


@pytest.mark.parametrize("fault", ["kill", "freeze"])
async def test_a_sentinel_failover_loses_no_acknowledged_write(tmp_path, start_daemon, fault):
    with Sentinels(tmp_path) as group:
        daemon = start_daemon("--redis", group.url)
        async with under_load(daemon, "ops") as progress:
            old = group.primary
            getattr(old, fault)()
            await eventually(lambda: group.primary is not old)
            await progress()
            group.sentinels[0].kill()
            await progress()
        assert "Traceback" not in daemon.log.read_text()


async def test_lookalike_boards_and_namespaces_stay_apart_on_a_cluster(cluster, start_daemon):
    daemon = start_daemon("--redis", cluster.url, config=WAIT_FOR_A_REPLICA)
    names, spaces = ["x", "x}", "{x}", "{}x", "x:meta"], ["team_a", "team-a", "team*"]
    for name, space in itertools.product(names, spaces):
        async with daemon.connect(name, "w") as board:
            await board.observe("s", "owner", [name, space], namespace=f"w/{space}")
    assert len({cluster.owner(name).port for name in names}) > 1
    for name in names:
        async with daemon.connect(name) as board:
            for space in spaces:
                seen = await listed(board.observations(namespace=f"w/{space}"))
                assert [o.value for o in seen] == [[name, space]]
            assert (await take(board.subscribe(after=0), 1))[0].value == [name, spaces[0]]
            await board.settle()
            await board.delete()
        assert cluster.owner(name).client.keys(board_prefix(name) + "*") == []


async def test_forget_reaches_the_append_only_files_of_replicas(cluster, start_daemon):
    def holds(path):
        with suppress(FileNotFoundError):  # Redis deletes its old files in the background.
            return b"xylophone" in path.read_bytes()

    def holders():
        return [node for node in cluster.nodes if any(map(holds, node.folder.rglob("*.aof.*")))]

    async with start_daemon("--redis", cluster.url).connect("crm") as board:
        await board.remember("The xylophone is slow.")
        await eventually(lambda: len(holders()) == 2)
        assert (await board.forget(subject="xylophone")).rewritten
        await eventually(lambda: not holders())


async def test_a_reshard_and_a_cluster_failover_lose_no_acknowledged_write(cluster, start_daemon):
    daemon = start_daemon("--redis", cluster.url)
    async with under_load(daemon, "moving") as progress:
        for _ in range(2):
            await run_sync(cluster.move, "moving", lambda: time.sleep(0.02))
            await progress()
        errors = {name for node in cluster.primaries for name in node.client.info("errorstats")}
        assert {"errorstat_TRYAGAIN", "errorstat_MOVED"} <= errors
        old = cluster.owner("moving")
        old.kill()
        await eventually(lambda: cluster.owner("moving") is not old)
        await run_sync(old.start)
        await progress()
    assert "Traceback" not in daemon.log.read_text()


async def test_a_read_follows_its_key_while_the_slot_moves(tmp_path):
    with Cluster(tmp_path) as cluster:
        async with open_redis(cluster.url) as client:
            board = BoardStore(client, "moving")
            await board.create()
            source, seen = cluster.owner("moving"), []

            def read():
                seen.append(anyio.from_thread.run(board.read, "HEXISTS", "meta", "created"))

            await run_sync(cluster.move, "moving", read)
            assert seen == [1]
            assert "errorstat_ASK" in source.client.info("errorstats")
        async with open_redis(source.url) as client:
            with pytest.raises(SetupError, match=r"redis\+cluster://"):
                await durability.inspect(client)


async def test_a_redirected_write_waits_for_the_replica_of_its_new_node(tmp_path, monkeypatch):
    settings = RedisSettings(wait_for_replicas=1, replica_timeout=0.1)
    key = board_prefix("moving") + "meta"
    with Cluster(tmp_path, replicated=True) as cluster:
        async with open_redis(cluster.url, settings) as client:
            await client.call("GET", key)
            monkeypatch.setattr(client.topology, "refresh", lambda **_: anyio.sleep_forever())
            source = cluster.owner("moving")
            cluster.move("moving")
            target = cluster.owner("moving")
            cluster.nodes[3 + cluster.primaries.index(target)].kill()
            with pytest.raises(Unavailable, match="0 of the 1 replicas"):
                await client.call("SET", key, "written")
        assert target("GET", key) == b"written"
        assert "errorstat_MOVED" in source.client.info("errorstats")


async def test_a_cluster_is_still_followed_after_its_only_seed_dies(tmp_path):
    with Cluster(tmp_path, replicated=True) as cluster:
        seed = cluster.owner("ops")
        async with open_redis(f"redis+cluster://{seed.address}") as client:
            await client.call("PING")
            seed.kill()
            await eventually(lambda: seed.address not in client.topology.primaries)
            assert await eventually(lambda: can_read(client))


@pytest.mark.parametrize(
    ("lines", "url", "cause"),
    [
        (["requirepass x"], "sentinel://{}/b?sentinel_password=hunter2", "invalid username-pass"),
        ([], "sentinel://{}/unknown", "'unknown'"),
        (["requirepass x"], "cluster://:hunter2@{}", "invalid username-password"),
        ([], "cluster://{}", "Cluster mode is not enabled"),
        (["cluster-enabled yes", "cluster-port {bus}"], "cluster://{}", "no slots"),
    ],
)
async def test_failed_discovery_names_its_cause_and_no_password(tmp_path, lines, url, cause):
    lines = [line.format(bus=free_port()) for line in lines]
    password = "x" if "requirepass x" in lines else None
    with Redis(tmp_path, *lines, sentinel=url.startswith("sentinel"), password=password) as redis:
        async with open_redis("redis+" + url.format(redis.address)) as client:
            with pytest.raises(SetupError, match=cause) as error:
                await durability.inspect(client)
    assert "hunter2" not in str(error.value)


@pytest.mark.parametrize(("fault", "repair"), [("freeze", "thaw"), ("kill", "start")])
async def test_commands_fail_fast_while_redis_is_down_until_a_probe_succeeds(
    tmp_path, monkeypatch, fault, repair
):
    with Redis(tmp_path) as redis:
        # Reads and writes then share a pipeline, and so a breaker.
        async with open_redis(redis.url, RedisSettings(wait_for_replicas=0)) as client:
            assert await can_read(client)
            getattr(redis, fault)()
            with monkeypatch.context() as patch:
                patch.setattr(pipelining, "REPLY_TIMEOUT", 0.05)
                for _ in range(pipelining.MAX_FAILURES):
                    assert not await can_read(client)
            round_trips = client.traffic.round_trips
            with pytest.raises(Unavailable, match="Redis is not available"):
                await client.call("SET", "rejected", 1)
            assert client.traffic.round_trips == round_trips
            assert client.traffic.failures == pipelining.MAX_FAILURES + 1
            getattr(redis, repair)()
            await eventually(lambda: can_read(client))
            assert await client.call("GET", "rejected") is None


async def test_commands_queued_behind_a_hung_redis_fail_when_the_breaker_opens(
    tmp_path, monkeypatch
):
    with Redis(tmp_path) as redis:
        async with open_redis(redis.url) as client:
            redis.freeze()
            monkeypatch.setattr(pipelining, "REPLY_TIMEOUT", 0.05)
            replies = [client.call("PING") for _ in range(10_000)]
            errors = await asyncio.gather(*replies, return_exceptions=True)
            assert all(isinstance(error, Unavailable) for error in errors)
            # Sent in full, they would take 20 batches.
            assert client.traffic.round_trips < 10


async def test_error_replies_do_not_open_the_breaker(redis_url):
    async with open_redis(redis_url) as client:
        for _ in range(2 * pipelining.MAX_FAILURES):
            with pytest.raises(ResponseError, match="wrong number"):
                await client.call("ECHO", "too", "many")
        assert await can_read(client)


async def test_a_resent_write_is_not_acknowledged_before_a_replica_has_it(tmp_path):
    statement = Statement(subject="s", attribute="a", value=1)
    write_header = {"source": "w", "max_bytes": 10**9, "key": "k", "body": "b"}
    write = [(write_header, [observations.prepare(statement, "w", "w")])]
    short_wait = RedisSettings(wait_for_replicas=1, replica_timeout=0.1)
    long_wait = RedisSettings(wait_for_replicas=1, replica_timeout=60)
    with (
        Redis(tmp_path / "primary") as primary,
        Redis(tmp_path / "replica", f"replicaof 127.0.0.1 {primary.port}") as replica,
    ):
        until(primary.replicas_online)
        async with open_redis(primary.url, long_wait) as client:
            await BoardStore(client, "ops").create()
        replica.freeze()
        # Each attempt uses new connections, as it would through another gateway.
        for _ in range(2):
            async with open_redis(primary.url, short_wait) as client:
                with pytest.raises(Unavailable, match="0 of the 1 replicas"):
                    await observations.add(BoardStore(client, "ops"), write, 10)
                assert (await boards.progress(BoardStore(client, "ops"))).head == 1
        replica.thaw()
        async with open_redis(primary.url, long_wait) as client:
            (added,) = await observations.add(BoardStore(client, "ops"), write, 10)
        assert (added.seqs, added.resent) == ([1], 1)
        assert replica("HLEN", board_prefix("ops") + "observations") == 1
        assert primary("TTL", board_prefix("ops") + "meta") == -1
        async with open_redis(primary.url, RedisSettings(wait_for_replicas=0)) as client:
            (warning,) = await durability.inspect(client)
        assert "wait_for_replicas" in warning
        async with open_redis(replica.url) as client:
            with pytest.raises(SetupError, match="is a replica"):
                await durability.inspect(client)


@pytest.fixture
def tls(tmp_path, request):
    """The authority's file, and the config lines that make a Redis accept TLS only."""
    authority, ca, pem = trustme.CA(), tmp_path / "ca.pem", tmp_path / "redis.pem"
    authority.cert_pem.write_to_path(ca)
    host = getattr(request, "param", "127.0.0.1")
    authority.issue_cert(host).private_key_and_cert_chain_pem.write_to_path(pem)
    lines = ["port 0", "tls-port {port}", "tls-auth-clients no", f"tls-cert-file {pem}"]
    return ca, [*lines, f"tls-key-file {pem}"]


async def test_sentinel_discovery_works_with_tls_and_the_documented_acl_rule(tmp_path, tls):
    ca, lines = tls
    with Redis(tmp_path / "primary", *lines, ssl_ca_certs=str(ca)) as primary:
        lines += ["tls-replication yes", f"tls-ca-cert-file {ca}"]
        lines += [
            f"sentinel monitor b 127.0.0.1 {primary.port} 1",
            "user u on >p +sentinel|masters",
        ]
        with Redis(tmp_path / "sentinel", *lines, sentinel=True, ssl_ca_certs=str(ca)) as sentinel:
            options = f"ssl_ca_certs={ca}&sentinel_username=u&sentinel_password=p"
            async with open_redis(f"rediss+sentinel://{sentinel.address}/b?{options}") as client:
                assert await durability.inspect(client) == []
                assert client.topology.primaries == [primary.address]


async def test_cluster_discovery_works_with_tls_and_the_documented_acl_rules(tmp_path, tls):
    ca, lines = tls
    lines += ["cluster-enabled yes", f"cluster-port {free_port()}", "tls-cluster yes"]
    lines += [f"tls-ca-cert-file {ca}", f"user u on >p {ACL_RULES}"]
    with Redis(tmp_path / "redis", *lines, ssl_ca_certs=str(ca)) as node:
        node("CLUSTER", "ADDSLOTSRANGE", 0, 16383)
        async with open_redis(f"rediss+cluster://u:p@{node.address}?ssl_ca_certs={ca}") as client:
            await eventually(lambda: can_read(client))
            assert client.topology.primaries == [node.address]


@pytest.mark.parametrize("tls", ["localhost"], indirect=True)
async def test_a_cluster_whose_certificate_names_only_localhost_is_reached(tmp_path, tls):
    ca, lines = tls
    lines += ["cluster-enabled yes", f"cluster-port {free_port()}", "tls-cluster yes"]
    lines += ["cluster-announce-hostname localhost", "cluster-preferred-endpoint-type hostname"]
    lines += [f"tls-ca-cert-file {ca}"]
    with Redis(tmp_path / "redis", *lines, ssl_ca_certs=str(ca), ssl_check_hostname=False) as node:
        node("CLUSTER", "ADDSLOTSRANGE", 0, 16383)
        async with open_redis(
            f"rediss+cluster://localhost:{node.port}?ssl_ca_certs={ca}"
        ) as client:
            assert await client.call("PING") == b"PONG"


async def test_tls_and_an_acl_user_with_the_documented_rules_are_enough(
    tmp_path, tls, start_daemon
):
    ca, lines = tls
    lines += ["requirepass root", "user limited on >pw +ping +info"]
    lines += [f"user board on >p@ss/word {ACL_RULES}"]
    with Redis(tmp_path / "redis", *lines, password="root", ssl_ca_certs=str(ca)) as redis:
        url = f"rediss://board:p%40ss%2Fword@{redis.address}?ssl_ca_certs={ca}"
        daemon = start_daemon("--redis", url)
        async with under_load(daemon, "ops"):
            pass
        assert redis("ACL", "LOG") == []
        for wrong, cause in [
            (url.partition("?")[0], "(?i)certificate"),
            (url.replace("word", "w0rd"), "invalid username-password"),
            (url.replace("board:p%40ss%2Fword", "limited:pw"), "ACL rules"),
        ]:
            async with open_redis(wrong) as client:
                with pytest.raises(SetupError, match=cause) as error:
                    await durability.inspect(client)
            assert "ss/w" not in str(error.value)


async def test_ssl_cert_reqs_decides_whether_the_certificate_is_checked(tmp_path, tls):
    ca, lines = tls

    async def inspect(options):
        async with open_redis(f"rediss://{redis.address}?ssl_cert_reqs={options}") as client:
            return await durability.inspect(client)

    with Redis(tmp_path / "redis", *lines, ssl_ca_certs=str(ca)) as redis:
        assert await inspect(f"CERT_REQUIRED&ssl_ca_certs={ca}") == []
        assert "can pose as Redis" in (await inspect("none"))[0]
        for options, cause in [("required", "(?i)certificate"), ("off", "must be required")]:
            with pytest.raises(SetupError, match=cause):
                await inspect(options)


def test_a_url_names_nodes_a_service_and_two_users():
    url = urls.parse("rediss+sentinel://u:p%2C@a,[::1]:2,[::2]/my%20boards/3?sentinel_password=s")
    assert (url.seeds, url.service) == (["a:26379", "[::1]:2", "[::2]:26379"], "my boards")
    data, sentinel = url.connection("b:1"), url.connection_options("[::1]:2", to_sentinel=True)
    assert (data.host, data.port, data.username, data.password, data.db) == ("b", 1, "u", "p,", 3)
    assert (sentinel["host"], sentinel["username"], sentinel["password"]) == ("::1", None, "s")


@pytest.mark.parametrize(
    "url",
    [
        "user:hunter2@host",
        "http://:hunter2@host",
        "redis://:hunter2/x@host",
        "redis://:hunter2@host?retry_on_timeout=1",
        "redis://:hunter2@host?ssl_ca_certs=ca.pem",
        "redis+cluster://:hunter2@",
        "redis+cluster://:hunter2/x@a:1",
        "redis+cluster://:hunter2@a:99999",
        "redis+cluster://:hunter2@a:1/2",
        "redis+sentinel://:hunter2@a:1",
        "unix://?password=hunter2",
    ],
)
def test_a_bad_url_is_rejected_without_its_password(url):
    with pytest.raises(SetupError, match="cannot be used") as error:
        urls.parse(url)
    assert "hunter2" not in str(error.value)
