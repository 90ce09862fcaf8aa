import asyncio
import subprocess
import sys
from concurrent.futures import Future

import pytest

from blackboard import Unavailable
from blackboard.integrations.shared_connection import SharedConnection
from tests.waits import eventually

NEVER_CLOSED = """
import os
from blackboard.integrations.shared_connection import SharedConnection
connection = SharedConnection("default", None, None, None)
connection.run(lambda board: board.summary())
if child := os.fork():
    assert os.waitpid(child, 0)[1] == 0
print(connection.run(lambda board: board.summary()).name)
"""


@pytest.fixture
def connection(server, board):
    connection = SharedConnection(board.name, "a", server.url, server.token)
    yield connection
    connection.close()


async def test_a_call_finishes_although_its_caller_is_cancelled(connection, board):
    started, resume = Future(), Future()

    async def call(board):
        started.set_result(None)
        await asyncio.wrap_future(resume)
        await board.remember("finished", key="k")

    result = connection.submit(call)
    await asyncio.wrap_future(started)
    result.cancel()
    resume.set_result(None)
    await eventually(lambda: board.memory("k", namespace="a"))


async def test_closing_fails_the_calls_in_flight_and_later_use_reconnects(connection):
    started = Future()

    async def listen(board):
        async with board.subscribe("memory.added") as events:
            started.set_result(None)
            async for _ in events:
                pass

    result = connection.submit(listen)
    await asyncio.wrap_future(started)
    connection.close()
    assert isinstance(result.exception(), Unavailable)
    assert (await connection.arun(lambda board: board.remember("again"))).source == "a"


def test_a_process_and_its_fork_exit_without_closing(server):
    command = [sys.executable, "-c", NEVER_CLOSED]
    assert subprocess.check_output(command, env=server.env, text=True) == "default\ndefault\n"
