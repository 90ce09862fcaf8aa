"""A worker for tests to kill: `worker_process.py BOARD CONCURRENCY`."""

import sys

import anyio

from blackboard import Agent

worker = Agent("worker", board=sys.argv[1], concurrency=int(sys.argv[2]), lease=2, attempts=50)


@worker.on("observation.added", attribute="job")
async def work(task):
    await task.board.observe(task.event.subject, "begun", True)
    if task.event.value == "hang" and task.attempt == 1:
        await anyio.sleep_forever()
    if task.event.value == "slow":
        await anyio.sleep(0.5)
    await task.board.observe(task.event.subject, "ended", True)


worker.serve_forever()
