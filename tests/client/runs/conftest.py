import subprocess
import sys
import textwrap

import pytest

from blackboard import Agent

_PROGRAM = """
import asyncio, os, signal, sys
from blackboard import *

def die():
    os.kill(os.getpid(), signal.SIGKILL)

def freeze():
    os.kill(os.getpid(), signal.SIGSTOP)

async def main():
    async with connect(sys.argv[1], name="child") as board, board.run("job", lease=0.5) as run:
{}

asyncio.run(main())
"""


@pytest.fixture
def holder_process(server, board):
    """Starts a process that runs a piece of code while it holds the run "job"."""
    started = []

    def start(code):
        source = _PROGRAM.format(textwrap.indent(textwrap.dedent(code), " " * 8))
        command = [sys.executable, "-c", source, board.name]
        started.append(subprocess.Popen(command, env=server.env, stdout=subprocess.PIPE, text=True))
        return started[-1]

    yield start
    for process in started:
        with process:
            process.kill()


@pytest.fixture
def agent(agent_options):
    return lambda name="worker", **options: Agent(name, backoff=0.01, **agent_options, **options)
