"""How soon a real server notices a source that breaks, and whether a steady one raises an alarm.

uv run python -m benchmarks.drift
"""

import argparse
from random import Random

import anyio

from benchmarks.common import fresh_daemon
from tests.topics import events_of, import_rows

TEAM = {"best": 0.97, "b": 0.88, "c": 0.85, "d": 0.8, "e": 0.75}
BROKEN = TEAM | {"best": 0.15}
BEFORE, STEADY, MAX_AFTER, STEP = 2000, 10_000, 400, 10
VALUES = 6


async def answer(board, team, topics, random):
    """Each topic's right value is its first."""
    rows = [
        (source, f"t{n}", f"{n}/{0 if random.random() < right else random.randrange(1, VALUES)}")
        for n in topics
        for source, right in team.items()
    ]
    await import_rows(board, rows)
    await board.settle(600)


async def measure(daemon):
    random = Random(0)
    async with daemon.connect("breaks") as board:
        await answer(board, TEAM, range(BEFORE), random)
        for after in range(STEP, MAX_AFTER + 1, STEP):
            await answer(board, BROKEN, range(BEFORE + after - STEP, BEFORE + after), random)
            _, highest = max([(each.reliability, each.name) async for each in board.sources()])
            if highest != "best":
                break
        events = [event.source for event in await events_of(board, "source.drifted")]
        print(f"{after} topics after the break, {highest} is rated highest. Drifted: {events}")
    async with daemon.connect("steady") as board:
        for start in range(0, STEADY, 1000):
            await answer(board, TEAM, range(start, start + 1000), random)
        alarms = await events_of(board, "source.drifted")
        print(f"{len(alarms)} alarms in {STEADY:,} topics of steady sources")


if __name__ == "__main__":
    argparse.ArgumentParser(description=__doc__.splitlines()[0]).parse_args()
    with fresh_daemon() as daemon:
        anyio.run(measure, daemon)
