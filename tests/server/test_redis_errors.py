"""The daemon outlives what goes wrong in its Redis, says what it is, and recovers by itself."""

import anyio
import pytest

from blackboard.model.scopes import background
from namespaces.redis.keys import BOARDS
from tests.daemons import Daemon
from tests.metrics import readiness, scrape
from tests.redis_servers import Redis
from tests.waits import eventually

METRICS_TOKEN = "0123456789abcdef" * 2
# What goes wrong, what undoes it, and what `/readyz` then says.
FAULTS = {
    "scripts": ("ACL SETUSER board -@scripting", "ACL SETUSER board +@all", "evalsha"),
    "streams": ("ACL SETUSER board -@stream", "ACL SETUSER board +@all", "XADD"),
    "keys": ("ACL SETUSER board resetkeys", "ACL SETUSER board allkeys", "ACL rules"),
    "replicas": (
        "CONFIG SET min-replicas-to-write 1",
        "CONFIG SET min-replicas-to-write 0",
        "NOREPLICAS",
    ),
}


@pytest.fixture(scope="module")
def redis(tmp_path_factory):
    with Redis(tmp_path_factory.mktemp("redis"), "user board on >pw ~* &* +@all") as started:
        yield started


@pytest.fixture(scope="module")
def daemon(redis, tmp_path_factory):
    url, folder = f"redis://board:pw@{redis.address}", tmp_path_factory.mktemp("errors")
    (folder / "token").write_text(METRICS_TOKEN)
    daemon = Daemon(folder / "data", "--redis", url, "--metrics-token-file", folder / "token")
    daemon.start()
    yield daemon
    assert daemon.stop() == 0


async def until_readiness_says(daemon, status, text):
    await eventually(lambda: (found := readiness(daemon))[0] == status and text in found[1])


def times_sent(daemon):
    return scrape(daemon, METRICS_TOKEN)["requests_total", "observe"]


async def promote(daemon, name):
    for source in "ab":
        async with daemon.connect(name, source) as board:
            await board.observe("s", "a", "dns", confidence=0.9)
            await board.settle(60)
            value = await board.get("s", "a")
    return value


@pytest.mark.parametrize("name", FAULTS)
async def test_a_write_waits_while_redis_refuses_it(redis, daemon, name):
    fault, repair, cause = FAULTS[name]
    async with daemon.connect(f"waiting-{name}") as board, background() as tasks:
        await board.observe("s", "a", "before")
        redis(*fault.split())
        await until_readiness_says(daemon, 503, cause)
        if name == "streams":
            await eventually(lambda: "Writes are stopped" in daemon.log.read_text())
        sent, written = times_sent(daemon), anyio.Event()

        async def write():
            await board.observe("s", "a", "meanwhile")
            written.set()

        tasks.start_soon(write)
        await eventually(lambda: times_sent(daemon) > sent + 1)
        assert not written.is_set()
        redis(*repair.split())
        await written.wait()
        assert [each.value async for each in board.observations()] == ["before", "meanwhile"]
    await until_readiness_says(daemon, 200, "ok")
    assert await promote(daemon, name) == "dns"


async def test_a_controller_that_fails_is_named_and_started_again(redis, daemon):
    assert await promote(daemon, "first") == "dns"
    redis("RENAME", BOARDS, "aside")
    redis("SET", BOARDS, "not a list of boards")
    redis("PUBLISH", "bb:notices", BOARDS)
    await until_readiness_says(daemon, 503, "The controller keeps failing with ResponseError")
    redis("RENAME", "aside", BOARDS)
    assert await promote(daemon, "second") == "dns"


async def test_metrics_show_how_full_redis_is(redis, daemon):
    assert scrape(daemon)["redis_memory_max_bytes", ""] == 0
    redis("CONFIG", "SET", "maxmemory", "100mb")
    metrics = scrape(daemon)
    assert 0 < metrics["redis_memory_used_bytes", ""] < metrics["redis_memory_max_bytes", ""]
    assert metrics["redis_memory_max_bytes", ""] == 100 * 2**20
