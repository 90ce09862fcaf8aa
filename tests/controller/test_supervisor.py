"""Controllers share boards, take over from each other, and leave idle boards alone."""

import signal

import anyio
import pytest
import redis

from namespaces.redis.keys import board_prefix
from tests.metrics import scrape
from tests.waits import eventually, take


async def promote(gateway, name, subject):
    for source in "ab":
        async with gateway.connect(name, source) as board:
            await board.observe(subject, "cause", "dns", confidence=0.9)
    async with gateway.connect(name) as board:
        await board.settle(60)
        assert await board.get(subject, "cause") == "dns"


async def test_controllers_share_boards_and_take_over(redis_url, start_daemon):
    gateway = start_daemon("--redis", redis_url, "--role", "gateway")
    one, two = (start_daemon("--redis", redis_url, "--role", "controller") for _ in range(2))
    names = [f"board-{n}" for n in range(4)]

    async def all_promote(subject, shares):
        for name in names:
            await promote(gateway, name, subject)
        for daemon, share in shares.items():
            await eventually(
                lambda d=daemon, s=share: scrape(d, gateway.token)["controller_boards"] == s
            )

    await all_promote("shared", {one: 2, two: 2})
    one.process.send_signal(signal.SIGSTOP)
    await all_promote("frozen", {two: 4})
    one.process.send_signal(signal.SIGCONT)
    await all_promote("thawed", {one: 2, two: 2})
    two.kill()
    await all_promote("killed", {one: 4})
    for name in names:
        async with gateway.connect(name) as board:
            head = (await board.summary()).seq
            events = await take(board.subscribe(after=0), head)
        promoted = [event.subject for event in events if event.type == "finding.promoted"]
        assert promoted == ["shared", "frozen", "thawed", "killed"]


async def test_an_idle_board_releases_its_lease_and_wakes_for_a_write_or_a_timer(start_daemon):
    daemon = start_daemon(config="[controller]\nrest_after = 0.1")

    def is_idle():
        return not client.hexists(board_prefix("ops") + "leases", "controller ")

    with daemon.redis() as client:
        await promote(daemon, "ops", "first")
        await eventually(is_idle)
        async with daemon.connect("ops", "a") as board:
            await board.observe("s", "a", 1, ttl=3)
            await board.settle()
            await eventually(is_idle)
            # Far sooner than the poll that covers a lost notification.
            with anyio.fail_after(25):
                await take(board.subscribe("observation.expired", after=0), 1)
        await promote(daemon, "ops", "second")
        await eventually(is_idle)

        async def runs_no_script_for_a_while():
            before = client.info("commandstats")["cmdstat_evalsha"]["calls"]
            await anyio.sleep(1.5)
            return client.info("commandstats")["cmdstat_evalsha"]["calls"] == before

        await eventually(runs_no_script_for_a_while)


@pytest.mark.parametrize("key", ["meta", "weights"])
async def test_a_broken_board_stalls_no_other_and_resumes_once_fixed(redis_url, start_daemon, key):
    gateway = start_daemon("--redis", redis_url, "--role", "gateway")
    async with gateway.connect("broken", "a") as board:
        await board.observe("s", "a", 1)
    with redis.Redis.from_url(redis_url) as client:
        client.hset(board_prefix("broken") + key, "format", "from the future")
        controller = start_daemon("--redis", redis_url, "--role", "controller")
        await eventually(lambda: "'broken'" in controller.log.read_text())
        await promote(gateway, "healthy", "s")
        client.hdel(board_prefix("broken") + key, "format")
    await promote(gateway, "broken", "s")
