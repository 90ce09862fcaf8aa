"""A well-behaved client in a process of its own: it writes, reads the result, and times both."""

import asyncio
import multiprocessing
import time
from contextlib import contextmanager
from itertools import count

from blackboard import connect

PAUSE = 0.01


async def _probe(url, token, name, pipe):
    seconds = []
    async with connect(name, name="probe", url=url, token=token) as board:
        for number in count():
            started = time.perf_counter()
            await board.observe(f"subject/{number}", "state", "up")
            assert (await board.topic(f"subject/{number}", "state")).findings
            seconds.append(time.perf_counter() - started)
            if pipe.poll():
                pipe.recv()
                pipe.send(seconds)
                seconds = []
            await asyncio.sleep(PAUSE)


def _main(*arguments):
    asyncio.run(_probe(*arguments))


@contextmanager
def probing(daemon, board="quiet"):
    """Yields a function that returns the times of the writes and reads since it was last called."""
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    process = context.Process(target=_main, args=(daemon.url, daemon.token, board, theirs))
    process.start()
    theirs.close()

    def take():
        ours.send(None)
        return ours.recv()

    try:
        take()
        yield take
    finally:
        process.kill()
        process.join()
