"""Short rounds of the harness. Which promises hold does not depend on how fast they run."""

import pytest

from tests.faults.checker import violations
from tests.faults.injection import plan
from tests.faults.rounds import run_round

pytestmark = pytest.mark.timeout(600)


def broken(history):
    return {violation.promise for violation in violations(history)}


@pytest.mark.slow
async def test_every_fault_of_one_redis_breaks_no_promise(tmp_path):
    history = await run_round(tmp_path, faults := plan("single", seed=1), seed=1, rate=100)
    assert violations(history) == []
    assert sorted(history.faults) == sorted(faults)
    assert {"succeeded", "rejected"} <= {call.outcome for call in history.calls}
    assert history.effects and history.derived.promotions
    assert history.forgotten and history.exports[0].stored and history.bulk.acknowledged


async def test_without_fencing_the_checker_fails(tmp_path):
    history = await run_round(tmp_path, ["freeze a worker past its lease"], without="fencing")
    assert "a former holder writes nothing" in broken(history)


async def test_without_the_erasure_guard_the_checker_fails(tmp_path):
    faults = ["forget what a delayed commit holds"]
    history = await run_round(tmp_path, faults, without="erasure guard")
    assert "what is forgotten stays gone" in broken(history)


async def test_without_resend_keys_the_checker_fails(tmp_path):
    history = await run_round(tmp_path, ["drop an acknowledgement"], without="resend keys")
    assert "no write is applied twice" in broken(history)
