"""Ctrl-C ends a program promptly, whatever it waits for, and releases what it holds."""

import signal
import subprocess
import sys
import textwrap

import anyio
import pytest

from tests.waits import listed

PRELUDE = """
import asyncio, signal, sys, time
from blackboard import Agent, connect, sync
signal.signal(signal.SIGINT, signal.default_int_handler)
NAME = sys.argv[1]
agent = Agent("worker", board=NAME, grace=0.1)
def hang(*_):
    print("ready", flush=True)
    time.sleep(600)
agent.on("observation.added")(hang)
"""

PROGRAMS = {
    "an async step": """
        async def main():
            async with connect(NAME) as board, board.run("job") as run:
                await run.step("slow", hang)
        asyncio.run(main())
    """,
    "a sync action": """
        with sync.connect(NAME) as board, board.run("job") as run:
            run.action("slow", hang)
    """,
    "a sync agent": """
        with agent.running(), sync.connect(NAME) as board:
            board.observe("s", "v", 1)
            time.sleep(600)
    """,
    "an async agent": """
        async def main():
            async with agent.running(), connect(NAME) as board, board.run("job"):
                await board.observe("s", "v", 1)
                await asyncio.sleep(600)
        asyncio.run(main())
    """,
}


@pytest.mark.parametrize("program", PROGRAMS)
async def test_ctrl_c_raises_a_plain_keyboard_interrupt(server, board, program):
    command = [sys.executable, "-c", PRELUDE + textwrap.dedent(PROGRAMS[program]), board.name]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, env=server.env, text=True, **pipes) as child:
        try:
            assert await anyio.to_thread.run_sync(child.stdout.readline) == "ready\n"
            child.send_signal(signal.SIGINT)
            _, errors = await anyio.to_thread.run_sync(child.communicate, None, 30)
        finally:
            child.kill()
    assert errors.splitlines()[-1] == "KeyboardInterrupt", errors
    assert await listed(board.tasks("running")) == []
    async with board.run("job"):
        pass
