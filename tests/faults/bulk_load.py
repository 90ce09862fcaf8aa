"""Keeps a round's gateways, controllers and Redis busy, by writing to a second board."""

import itertools
import time
from contextlib import asynccontextmanager

import anyio

from blackboard import LimitExceeded, Unavailable
from blackboard.model.scopes import background
from tests.faults.history import CAUSE

BOARD = "bulk"
SOURCES = [f"source-{number}" for number in range(5)]
_BATCH_ROWS = 100


@asynccontextmanager
async def writing(boards, rate, record):
    """Offers `rate` observations a second, five to a topic. After an outage it catches up."""
    started = time.monotonic()

    async def write(board):
        for first in itertools.count(0, _BATCH_ROWS):
            await anyio.sleep(max(0, started + len(record.acknowledged) / rate - time.monotonic()))
            rows = [
                {"subject": f"s{n}", "attribute": CAUSE, "value": _value(board.source, n)}
                for n in range(first, first + _BATCH_ROWS)
            ]
            try:
                record.acknowledged += map(_identity, await board.observe_many(rows))
            except (Unavailable, LimitExceeded):
                await anyio.sleep(0.1)

    async with background() as writers:
        for board in boards:
            writers.start_soon(write, board)
        yield
        record.seconds = time.monotonic() - started


async def read_stored(board):
    return [_identity(each) async for each in board.observations(ended=True)]


def _value(source, topic):
    """Each source dissents on every tenth topic."""
    return "disk" if topic % 10 == SOURCES.index(source) else "dns"


def _identity(observation):
    return observation.seq, observation.source, observation.subject
