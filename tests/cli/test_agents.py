import signal

import pytest

from tests.waits import eventually, listed

APP = """
import anyio, pathlib
from blackboard import Agent
from neighbour import GREETING

greeter = Agent("greeter", grace=120)
others = [Agent("idler")]

@greeter.on("observation.added", attribute="knock")
async def greet(task):
    print("started", flush=True)
    while not pathlib.Path(__file__).with_name("go").exists():
        await anyio.sleep(0.01)
    await task.board.observe(task.event.subject, "answer", GREETING)

if __name__ == "__main__":
    raise SystemExit("not under blackboard run")
"""

FAILING_AGENTS = """
import pathlib
from blackboard import Agent

ping, pong, clumsy = Agent("ping"), Agent("pong"), Agent("clumsy", attempts=1)

@ping.on("observation.added", attribute="pong")
async def serve(task):
    await task.board.observe("ball", "ping", task.event.seq)

@pong.on("observation.added", attribute="ping")
async def reply(task):
    await task.board.observe("ball", "pong", task.event.seq)

@clumsy.on("observation.added", attribute="plate")
def carry(task):
    if not pathlib.Path(__file__).with_name("fixed").exists():
        raise RuntimeError("dropped \\x1b[2J it")
"""


@pytest.fixture
def app(tmp_path):
    (tmp_path / "app.py").write_text(APP)
    (tmp_path / "neighbour.py").write_text("GREETING = 'hello'")
    return tmp_path / "app.py"


@pytest.mark.parametrize(("place", "stop"), [("app.py", signal.SIGTERM), ("app", signal.SIGINT)])
async def test_run_finishes_the_running_task_when_it_is_stopped(shell, board, app, place, stop):
    running = shell.start("run", place, cwd=app.parent)
    assert running.stdout.readline() == f'Running "greeter" on the board "{board.name}".\n'
    assert '"idler"' in running.stdout.readline()
    await board.observe("door", "knock", 1)
    assert running.stdout.readline() == "started\n"
    running.send_signal(stop)

    async def idler_has_left():
        return not all(agent.processes for agent in await listed(board.agents()))

    await eventually(idler_has_left)
    app.with_name("go").touch()
    assert (running.wait(), running.stderr.read()) == (0, "")
    assert [obs.value for obs in await listed(board.observations(source="greeter"))] == ["hello"]
    assert [task.state for task in await listed(board.tasks())] == ["done"]


async def test_run_can_pick_one_agent_and_it_can_be_removed(shell, board, app):
    running = shell.start("run", app, "--agent", "greeter")
    running.stdout.readline()
    assert [(agent["name"], agent["processes"]) for agent in shell.json("agents")] == [
        ("greeter", 1)
    ]
    shell("agents", "remove", "greeter")
    assert await listed(board.agents()) == []


@pytest.mark.parametrize(
    ("place", "code", "cause"),
    [
        ("gone.py", "", "There is no file gone.py"),
        ("no.such", "", "There is no file or module no.such"),
        ("mine.py", "x = 1", "mine.py defines no agent"),
        ("mine", "\nimport not_installed", 'mine.py", line 2'),
        ("mine.py", "def (", "SyntaxError"),
    ],
)
async def test_run_says_why_it_has_nothing_to_run(shell, tmp_path, place, code, cause):
    (tmp_path / "mine.py").write_text(code)
    assert cause in shell.error("run", place, cwd=tmp_path)


async def test_run_names_an_encoding_that_python_cannot_read(shell, app):
    app.write_text(APP, encoding="utf-16")
    assert "Save it as UTF-8" in shell.error("run", app)


async def test_stopped_tasks_are_explained_and_can_be_retried_or_discarded(shell, board, tmp_path):
    (tmp_path / "trouble.py").write_text(FAILING_AGENTS)
    shell.start("run", tmp_path / "trouble.py").stdout.readline()
    await board.observe("ball", "pong", 0)
    await board.observe("kitchen", "plate", 1)
    (parked,) = await eventually(lambda: listed(board.tasks("parked")))
    (dead,) = await eventually(lambda: listed(board.tasks("dead")))

    table = shell("tasks")
    assert "a loop: ping → pong → ping" in table
    assert r"RuntimeError: dropped \x1b[2J it" in table
    assert "observation.added ball ping" in shell("tasks", "show", parked.id)
    assert 'trouble.py", line' in shell("tasks", "show", dead.id)
    assert [breaker["kind"] for breaker in shell.json("breakers")] == ["loop"]

    assert "either ids" in shell.error("tasks", "discard")
    assert shell("tasks", "discard", "--state", "parked") == f"Discarded {parked.id}.\n"
    (tmp_path / "fixed").touch()
    shell("tasks", "retry", dead.id)
    await board.settle()
    assert {task.state for task in await listed(board.tasks())} == {"done"}


async def test_claims_are_listed_with_their_results(shell, team):
    await (await team["a"].claim("page-1")).done({"words": 7})
    assert shell("claims").splitlines()[1].split() == ["page-1", "a", "done", '{"words":', "7}"]
