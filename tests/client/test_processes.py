"""The client in processes as people run them: forked, on Windows' loops, with many agents."""

import subprocess
import sys
import threading
from contextlib import AsyncExitStack

import anyio
import pytest

from blackboard import Agent
from blackboard.client.heartbeat import Heartbeat, heartbeat_of
from tests.waits import eventually

FORKS = """
import multiprocessing, os, sys
from blackboard import WrongState
from blackboard.sync import connect

def write(subject):
    return board.observe(subject, "v", 1).subject

with connect(sys.argv[1]) as board, board.run("job") as run:
    if not (child := os.fork()):
        print(write("child"))
        try:
            run.step("a", int)
        except WrongState as error:
            print("forked" in str(error))
        sys.exit()
    assert os.waitpid(child, 0)[1] == 0
    with multiprocessing.get_context("fork").Pool(2) as pool:
        print(*pool.map(write, "ab"))
    print(run.step("a", lambda: "parent"), len(list(board.observations())))
"""
NO_SIGNAL_HANDLERS = """
import asyncio, os, signal, sys
from blackboard import Agent

asyncio.SelectorEventLoop.add_signal_handler = asyncio.AbstractEventLoop.add_signal_handler
agent = Agent("worker", board=sys.argv[1])

@agent.on("observation.added")
def stop(task):
    os.kill(os.getpid(), signal.SIGINT)

agent.serve_forever()
print("stopped")
"""
NO_POSIX = """
import sys
sys.modules["resource"] = sys.modules["fcntl"] = None
from blackboard.cli.main import main
main()
"""


async def python(server, source, *arguments):
    with anyio.fail_after(90):
        command = [sys.executable, "-W", "ignore", "-c", source, *arguments]
        ended = await anyio.run_process(
            command, env=server.env, check=False, stdin=subprocess.DEVNULL
        )
    return ended.stdout.decode().split(), ended.stderr.decode()


async def test_a_forked_child_reconnects_and_leaves_the_parents_run_alone(server, board):
    printed = await python(server, FORKS, board.name)
    assert printed == (["child", "True", "a", "b", "parent", "3"], "")


async def test_an_agent_runs_and_stops_on_a_loop_without_signal_handlers(server, board):
    async def wake():
        while True:
            await board.observe("s", "v", anyio.current_time())
            if [task async for task in board.tasks()]:
                return
            await anyio.sleep(0.2)

    async with anyio.create_task_group() as tasks:
        tasks.start_soon(wake)
        assert await python(server, NO_SIGNAL_HANDLERS, board.name) == (["stopped"], "")
        tasks.cancel_scope.cancel()


@pytest.mark.parametrize("command", ["serve", "doctor"])
async def test_the_servers_commands_say_that_they_need_posix(server, command):
    _, error = await python(server, NO_POSIX, command)
    assert "does not run on Windows" in error and "Traceback" not in error


async def test_leases_are_renewed_after_an_error_that_is_not_ours(board, monkeypatch, caplog):
    errors, renew = [RuntimeError("can't start new thread"), OSError()], Heartbeat._renew

    async def failing(self, *arguments):
        if errors and self is heartbeat_of(board._connection):
            raise errors.pop()
        await renew(self, *arguments)

    monkeypatch.setattr(Heartbeat, "_renew", failing)
    with heartbeat_of(board._connection).keep("run", "job", "not held", 0.03) as kept:
        await eventually(lambda: kept.is_lost)
    assert caplog.text.count("Renewing leases failed") == 1


async def test_the_agents_of_many_boards_share_one_heartbeat_thread(server):
    before = set(threading.enumerate())
    async with AsyncExitStack() as stack:
        kept = []
        for number in range(10):
            agent = Agent("worker", board=f"tenant-{number}", url=server.url, token=server.token)
            stack.push_async_callback(delete, server, agent.board)
            board = await stack.enter_async_context(agent.running())
            lease = heartbeat_of(board._connection).keep("run", "job", "not held", 0.3)
            kept.append(stack.enter_context(lease))
        await eventually(lambda: all(lease.is_lost for lease in kept))
        assert len(set(threading.enumerate()) - before) <= 2


async def delete(server, name):
    async with server.connect(name) as operator:
        await operator.delete()
