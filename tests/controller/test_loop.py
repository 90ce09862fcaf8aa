"""Whatever gives the controller work also notifies it. Polling is off, as it would hide a gap."""

import anyio
import pytest

from blackboard import Agent, connect
from blackboard.model.local import TOKEN_FILE
from blackboard.server import daemon
from namespaces.redis import notifications
from tests.waits import take


@pytest.fixture
async def options(tmp_path, monkeypatch):
    """Connection options for an in-process daemon that never polls."""
    monkeypatch.setattr(notifications, "POLL_INTERVAL", 3600)
    async with daemon.serving(daemon.Options(tmp_path / "data", port=0)) as url:
        token = (tmp_path / "data" / TOKEN_FILE).read_text().strip()
        yield {"board": "ops", "url": url, "token": token}


async def test_the_controllers_own_events_and_timers_and_a_failure_wake_it(options):
    worker, handled = Agent("worker", backoff=0.05, **options), anyio.Event()

    @worker.on("finding.promoted", within=0.05)
    async def fail_once(task):
        if task.attempt == 1:
            raise RuntimeError
        handled.set()

    async with worker.running():
        for name in "ab":
            async with connect(name=name, **options) as board:
                await board.observe("s", "cause", "dns", confidence=0.9)
        with anyio.fail_after(20):
            await handled.wait()


async def test_a_timer_set_before_a_turn_wakes_it(options):
    async with connect(name="a", **options) as board:
        await board.observe("late", "v", 1, ttl=0.4)
        await board.observe("soon", "v", 1, ttl=0.2)
        await board.observe("lasting", "v", 1)
        expired = await take(board.subscribe("observation.expired", after=0), 2, timeout=20)
    assert {event.subject for event in expired} == {"soon", "late"}
