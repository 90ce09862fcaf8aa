import anyio
import pytest

from blackboard import Unavailable
from controller.loop import ControllerStats
from controller.retries import RECOVERY_TIMEOUT, RETRY_INTERVAL, JobRetrier


@pytest.fixture
def pauses(monkeypatch):
    """The pauses that the retrier asks for, which are skipped."""
    requested = []

    async def sleep(seconds):
        requested.append(seconds)

    monkeypatch.setattr(anyio, "sleep", sleep)
    return requested


def failing(*errors):
    remaining = list(errors)

    async def job():
        if remaining:
            raise remaining.pop(0)
        return "result"

    return job


async def test_repeated_failures_open_the_breaker_and_a_success_closes_it(pauses):
    stats = ControllerStats()
    retrier = JobRetrier("ops", "Retention", stats.count_failure)
    assert await retrier.run(failing(*[KeyError()] * 4)) == "result"
    assert pauses[:2] == [RETRY_INTERVAL] * 2
    assert [RETRY_INTERVAL < pause <= RECOVERY_TIMEOUT for pause in pauses[2:]] == [True, True]
    assert await retrier.run(failing(KeyError())) == "result"
    assert (pauses[4:], stats.failures) == ([RETRY_INTERVAL], 5)


async def test_a_repeated_error_is_logged_once_and_without_its_text(pauses, caplog):
    retrier = JobRetrier("ops", "Retention", ControllerStats().count_failure)
    await retrier.run(failing(KeyError("secret"), KeyError("secret"), ValueError("secret")))
    assert caplog.messages == [
        "Retention failed on board 'ops': KeyError",
        "Retention failed on board 'ops': ValueError",
    ]


async def test_an_unavailable_redis_does_not_count_against_the_board(pauses):
    stats = ControllerStats()
    retrier = JobRetrier("ops", "Retention", stats.count_failure)
    for _ in range(5):
        with pytest.raises(Unavailable):
            await retrier.run(failing(Unavailable("Redis is down.")))
    await retrier.run(failing(KeyError()))
    assert (pauses, stats.failures) == ([RETRY_INTERVAL], 1)
