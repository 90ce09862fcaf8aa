"""Gathers many handoffs in one run, while the planner, the workers and the daemon are killed.

    python -m benchmarks.handoffs [--items 1000] [--kills 30] [--seed 1]

A worker's reply differs on every attempt, and every twentieth item always fails. The planner writes
down each outcome whenever it gets one, also on replay. So an item with two different lines has had
two outcomes. Kills are spread over the planner's progress.
"""

import argparse
import asyncio
import logging
import multiprocessing
import random
import secrets
import tempfile
import time
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import anyio

from benchmarks.common import fresh_daemon
from blackboard import Agent, HandoffFailed, Unavailable

LEASE_SECONDS = 2
VICTIMS = ("planner", "worker 1", "daemon", "worker 2")


@dataclass
class Totals:
    kills: int
    missing: int
    ambiguous: int
    wrong: int
    """A reply for another item, or a failure for a reply, or the reverse."""


def fails(item):
    return item % 20 == 7


def work(options):
    agent = Agent("worker", **options, concurrency=8, attempts=1, max_failures=10**6)

    @agent.on("run.handoff")
    async def handle(task):
        item = task.event.fields["item"]
        await anyio.sleep(random.uniform(0, 0.2))
        if fails(item):
            raise ValueError("It cannot be done.")
        await task.reply(f"{item}:{secrets.token_hex(4)}")

    serve(agent)


def plan(options, items, file):
    # Each kill can cost its one task a lease, and a task is dead once it has lost `attempts`.
    agent = Agent("planner", **options, attempts=100)

    @agent.on("observation.added", attribute="start")
    async def gather(task):
        async def hand_off(item):
            try:
                outcome = await task.run.handoff("worker", item=item)
            except HandoffFailed as failure:
                outcome = failure.details["reason"]
            with file.open("a") as lines:
                lines.write(f"{item} {outcome}\n")

        await asyncio.gather(*map(hand_off, range(items)))
        await task.board.observe("job", "ended", True)

    serve(agent)


def serve(agent):
    logging.disable()
    while True:
        # The daemon may be down just as it starts.
        with suppress(Unavailable):
            return agent.serve_forever()
        time.sleep(0.1)


def outcomes(file):
    return {tuple(line.split()) for line in file.read_text().splitlines()}


async def pause(board):
    """Raises if the planner can no longer end."""
    await anyio.sleep(0.1)
    async for task in board.tasks("dead", agent="planner"):
        raise RuntimeError(f"The planner's task is dead: {task}")
    async for task in board.tasks("parked"):
        raise RuntimeError(f"A task is parked: {task}")


async def harness(daemon, folder, items, kills, seed):
    chance, file = random.Random(seed), Path(folder, "outcomes")
    file.touch()
    options = {"board": "handoffs", "url": daemon.url, "token": daemon.token}
    options["lease"] = LEASE_SECONDS
    processes = {}

    def start(name):
        target = (plan, (options, items, file)) if name == "planner" else (work, (options,))
        process = multiprocessing.get_context("spawn").Process(target=target[0], args=target[1])
        process.start()
        processes[name] = process

    def kill(name):
        processes[name].kill()
        processes[name].join()

    victims = [VICTIMS[number % len(VICTIMS)] for number in range(kills)]
    chance.shuffle(victims)
    try:
        for name in set(VICTIMS) - {"daemon"}:
            start(name)
        async with daemon.connect("handoffs") as board:
            while len([agent async for agent in board.agents()]) < 2:
                await anyio.sleep(0.05)
            await board.observe("job", "start", True)
            points = sorted(chance.randrange(items * 9 // 10) for _ in victims)
            for victim, point in zip(victims, points, strict=True):
                while len(outcomes(file)) < point:
                    await pause(board)
                if victim == "daemon":
                    await daemon.restart()
                else:
                    kill(victim)
                    start(victim)
            while not [each async for each in board.observations(attribute="ended")]:
                await pause(board)
    finally:
        for name in processes:
            kill(name)
    seen = [(int(item), outcome) for item, outcome in outcomes(file)]
    counts = Counter(item for item, _ in seen)
    return Totals(
        kills=len(victims),
        missing=items - len(counts),
        ambiguous=sum(count > 1 for count in counts.values()),
        wrong=sum(
            outcome.partition(":")[0] != ("dead" if fails(item) else str(item))
            for item, outcome in seen
        ),
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--items", type=int, default=1000)
    parser.add_argument("--kills", type=int, default=30)
    parser.add_argument("--seed", type=int, default=1)
    given = parser.parse_args()
    config = f"[dispatch]\nbudget = {given.items + 1}"  # The planner's own task counts too.
    with fresh_daemon(config=config) as daemon, tempfile.TemporaryDirectory() as folder:
        began = time.monotonic()
        totals = anyio.run(harness, daemon, folder, given.items, given.kills, given.seed)
    print(totals, f"in {time.monotonic() - began:.0f} s")
    raise SystemExit(bool(totals.missing or totals.ambiguous or totals.wrong))


if __name__ == "__main__":
    main()
