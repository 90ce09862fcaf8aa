"""`serve` runs its controller in a second process."""

import os
import signal
import sys

import psutil
import pytest

from tests.metrics import readiness, scrape
from tests.waits import eventually

pytestmark = pytest.mark.skipif(
    sys.platform != "linux" or len(os.sched_getaffinity(0)) < 2, reason="it needs two Linux cores"
)


def controllers(daemon):
    children = psutil.Process(daemon.process.pid).children()
    return [child for child in children if child.pid != daemon.redis_pid]


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


async def promotes(daemon, subject):
    async with daemon.connect("ops", "a") as first, daemon.connect("ops", "b") as second:
        for board in (first, second):
            await board.observe(subject, "status", "up")
        await second.settle(60)
        return bool((await second.topic(subject, "status")).promoted)


async def test_the_daemon_reports_its_work_and_takes_it_over_when_it_dies(start_daemon):
    daemon = start_daemon()
    assert await promotes(daemon, "api")
    (child,) = controllers(daemon)
    metrics = scrape(daemon)
    assert metrics["controller_turns_total"] > 0
    assert metrics["controller_process_resident_memory_bytes"] > 0

    child.kill()
    assert await promotes(daemon, "db")
    assert readiness(daemon)[0] == 200
    assert controllers(daemon) == []
    assert "controller's process has ended" in daemon.log.read_text()
    assert daemon.stop() == 0


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM])
async def test_it_ends_with_the_daemon_and_not_before(start_daemon, number):
    daemon = start_daemon()
    (child,) = controllers(daemon)
    assert await promotes(daemon, "api")
    child.send_signal(signal.SIGINT)
    assert await promotes(daemon, "db")
    assert not has_ended(child)
    daemon.process.send_signal(number)
    daemon.process.wait(60)
    await eventually(lambda: has_ended(child))
    assert "ended" not in daemon.log.read_text()


async def test_a_setting_keeps_it_in_one_process(start_daemon):
    daemon = start_daemon(config="[controller]\nown_process = false")
    assert controllers(daemon) == []
    assert await promotes(daemon, "api")
