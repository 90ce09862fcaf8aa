"""A round's agent. A job's task reports progress, runs a step, acts once, and writes its result."""

import os
import secrets
import time
from contextlib import suppress

from blackboard import ActionFailed, ActionUnknown, Agent
from tests.faults.destination import call_destination
from tests.faults.history import ADDED, JOB, PROGRESS, PROMOTED, RESULT, TAGS

_ACTION_TIMEOUT = 3


def work(journal, destination_port, agent_options):
    worker = Agent("worker", concurrency=4, lease=2, attempts=1000, **agent_options)

    @worker.on(ADDED, attribute=JOB)
    async def do_job(task):
        subject, delivery = f"of/{task.event.seq}", secrets.token_hex(6)

        def reach(point, *more):
            return call_destination(destination_port, point, os.getpid(), delivery, *more)

        def report(point):
            value = [delivery, point]
            return journal.observe(task.board, f"{delivery}/{point}", subject, PROGRESS, value)

        await report("begun")
        await reach("begun")
        await report("resumed")
        # If the step ran again, its new value would create a second result.
        drawn = await task.run.step("draw", secrets.token_hex, 6)
        act = _send_blind if task.event.value == "blind" else _send_verified
        await act(task.run, f"{task.event.value}/{task.event.seq}", reach)
        await task.board.observe(subject, RESULT, drawn)

    @worker.on(PROMOTED, attribute=TAGS)
    async def on_promotion(task):
        await task.board.observe(f"of/{task.event.seq}", RESULT, task.id)

    worker.serve_forever()


async def _send_blind(run, name, reach):
    async def send(key):
        return await reach("send", name)

    with suppress(ActionUnknown):
        await run.action(name, send, timeout=_ACTION_TIMEOUT)


async def _send_verified(run, name, reach):
    # Counted from before the attempt is requested, so its deadline is never after the ledger's.
    since = time.time()

    async def send(key):
        if not await reach("send", name, since + _ACTION_TIMEOUT):
            raise ActionFailed("It came after its time-out.")
        return True

    async def verify(key):
        nonlocal since
        found = await reach("verify", name)
        since = time.time()
        return found or None

    await run.action(name, send, verify=verify, timeout=_ACTION_TIMEOUT)
