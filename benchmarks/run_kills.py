"""Kills a worker with SIGKILL at seeded points, and looks for duplicates and lost records.

    python -m benchmarks.run_kills [--kills 200] [--seed 1]

The worker sends a message for each record to a file that accepts duplicates. A point is a line, of
the worker or of the client's run code, chosen by counting lines as they run. After each kill the
report is checked against the records, the ledger and the file. The same is then done with a worker
that stores its send only afterwards, as a step, to show that the check can fail.
"""

import argparse
import multiprocessing
import os
import random
import signal
import sys
import tempfile
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import anyio

from benchmarks.common import fresh_daemon
from blackboard import ActionFailed, LeaseLost, connect
from blackboard.client import runs

RECORDS = 20
MAX_LINES = 2000
"""Several records' worth, so that each worker makes progress and can be killed at any line."""
LEASE_SECONDS = TIMEOUT_SECONDS = 0.3


@dataclass
class KillCounts:
    kills: int = 0
    records: int = 0
    duplicates: int = 0
    lost: int = 0
    unreconciled: int = 0
    killed_before_receipt: int = 0
    """Kills between a send and its receipt: the ones that matter."""


def die_after(lines):
    """A negative number of lines is never reached."""
    traced = (str(Path(runs.__file__).parent), __file__)

    def count(frame, event, argument):
        nonlocal lines
        if event == "line" and (lines := lines - 1) == 0:
            os.kill(os.getpid(), signal.SIGKILL)
        return count

    sys.settrace(lambda frame, *_: count if frame.f_code.co_filename.startswith(traced) else None)


async def send(file, faults, id, key):
    if faults.random() < 0.1:
        raise ActionFailed("Try again.", status_code=503, retry_after=0)
    with file.open("a") as destination:
        destination.write(f"{id} {key}\n")
    return id


async def find(file, key):
    return next((line.split()[0] for line in file.read_text().splitlines() if key in line), None)


async def work(options, id, file, lines, intent_first):
    faults = random.Random(lines)
    async with connect(**options) as board, board.run(id, lease=LEASE_SECONDS) as run:
        die_after(lines)
        await run.records.add(range(RECORDS))
        await run.checkpoint(stage="send")
        async for record in run.records.pending("send"):
            name, effect = f"send:{record.id}", partial(send, file, faults, record.id)
            try:
                if intent_first:
                    verify = partial(find, file)
                    await run.action(name, effect, verify=verify, timeout=TIMEOUT_SECONDS)
                else:
                    await run.step(name, effect, "no-key")
            except ActionFailed as failure:
                await record.fail(failure, retry_after=0)
            else:
                await record.done("sent")


def worker_main(*arguments):
    # On a busy machine a lease this short can run out. That is one more way to die.
    with suppress(LeaseLost):
        anyio.run(work, *arguments)


async def run_worker(board, options, id, file, lines, intent_first):
    """Runs one worker process, and returns whether it was killed."""
    context = multiprocessing.get_context("forkserver")
    # Each worker would otherwise import these again, and with them whatever started this process.
    context.set_forkserver_preload(
        ["blackboard._public", "benchmarks.common", "anyio._backends._asyncio", "pytest"]
    )
    process = context.Process(target=worker_main, args=(options, id, file, lines, intent_first))
    process.start()
    await anyio.to_thread.run_sync(process.join)
    if process.exitcode not in (0, -signal.SIGKILL):
        raise RuntimeError(f"The worker ended with {process.exitcode}.")
    while (await board.run_summary(id)).held:
        await anyio.sleep(0.02)
    return process.exitcode != 0


def received(file):
    return Counter(line.split()[0] for line in file.read_text().splitlines())


async def reconciles(board, id, file):
    report, arrived = await board.report(id), set(received(file))
    outcomes = {r.id: r.stages["send"].outcome async for r in board.records(id) if r.stages}
    states = {action.name.partition(":")[2]: action.state async for action in board.actions(id)}
    sent = {id for id, outcome in outcomes.items() if outcome == "sent"}
    succeeded = {id for id, state in states.items() if state == "succeeded"}
    unknown = {id for id, state in states.items() if state == "unknown"}
    return (
        report.records in (0, RECORDS)
        and (report.processed, report.remaining) == (len(outcomes), report.records - len(outcomes))
        and (report.outcomes.get("sent", 0), report.failed)
        == (len(sent), len(outcomes) - len(sent))
        and +Counter(dict(report.actions)) == Counter(states.values())
        and sent <= succeeded <= arrived <= succeeded | unknown
    )


async def harness(daemon, name, folder, kills, seed, *, intent_first=True, until_duplicate=False):
    """Works through batches until it has killed `kills` times, then finishes the current batch."""
    options = {"board": name, "url": daemon.url, "token": daemon.token}
    points, totals = random.Random(seed), KillCounts()
    async with connect(**options) as board:
        while totals.kills < kills:
            id = f"batch-{seed}-{intent_first}-{totals.records}"
            file = Path(folder, id)
            file.touch()
            while True:
                if until_duplicate and max(received(file).values(), default=0) > 1:
                    kills = totals.kills
                lines = points.randint(1, MAX_LINES) * (1 if totals.kills < kills else -1)
                totals.kills += await run_worker(board, options, id, file, lines, intent_first)
                if intent_first:
                    totals.unreconciled += not await reconciles(board, id, file)
                report = await board.report(id)
                if report.records and not (report.remaining or report.failed):
                    break
            counts = received(file)
            totals.records += RECORDS
            totals.duplicates += counts.total() - len(counts)
            totals.lost += RECORDS - len(counts)
            async for action in board.actions(id):
                totals.killed_before_receipt += action.history[-1].settled_by == "verify"
    return totals


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    given = parser.parse_args()
    environment = {"BLACKBOARD_EMBEDDINGS": "none"}
    with tempfile.TemporaryDirectory() as folder, fresh_daemon(env=environment) as daemon:
        check = partial(harness, daemon, "kills", folder, given.kills, given.seed)
        ours = anyio.run(check)
        print("intent stored first:", ours, flush=True)
        control = anyio.run(partial(check, intent_first=False))
        print(f"stored afterwards: {control.kills} kills, {control.duplicates} duplicates")
    sys.exit(bool(ours.duplicates or ours.lost or ours.unreconciled or not control.duplicates))


if __name__ == "__main__":
    main()
