"""`blackboard.sync` has real classes that mirror the async ones."""

import inspect
import subprocess
import sys

import pytest

import blackboard
from blackboard import Agent, sync
from scripts import generate_sync


def test_the_generated_module_is_current():
    current = generate_sync.TARGET.read_text(encoding="utf-8")
    assert current == generate_sync.SyncModule().source(), "Run `python -m scripts.generate_sync`."


def parameters(function):
    return [(p.name, p.kind, p.default) for p in inspect.signature(function).parameters.values()]


@pytest.mark.parametrize("original", generate_sync.CLASSES)
def test_each_member_has_the_async_ones_parameters_and_docstring(original):
    generated = getattr(sync, original.__name__)
    assert generated.__doc__ == original.__doc__
    for name, member in inspect.getmembers(original):
        if not name.startswith("_"):
            assert getattr(generated, name).__doc__ == member.__doc__
            if inspect.isfunction(member):
                assert parameters(getattr(generated, name)) == parameters(member)


def test_connect_has_the_async_ones_parameters_and_docstring():
    assert parameters(sync.connect) == parameters(blackboard.connect)
    assert sync.connect.__doc__ == blackboard.connect.__doc__


def test_each_object_is_an_instance_of_its_own_class(server):
    options, tasks = {"board": "classes", "url": server.url, "token": server.token}, []
    agent = Agent("worker", **options)
    agent.on("observation.added")(lambda task: tasks.append((task, task.board, task.run)))
    with (
        agent.running() as agent_board,
        sync.connect(**options) as board,
        board.subscribe("observation.added") as events,
        board.run("job") as run,
    ):
        board.observe("s", "v", 1)
        board.settle()
        run.records.add(["a"])
        (record,) = run.records.pending("read")
        record.done("kept")
        objects = [agent_board, board, events, run, run.records, record, board.claim("key")]
        assert (record.id, record.outcomes, next(events).value) == ("a", {"read": "kept"}, 1)
    expected = [
        "Board",
        "Board",
        "Subscription",
        "Run",
        "Records",
        "Record",
        "Claim",
        "Task",
        "Board",
        "Run",
    ]
    assert [type(each) for each in (*objects, *tasks[0])] == [getattr(sync, n) for n in expected]


def test_an_async_program_does_not_load_the_sync_classes():
    code = "import sys; from blackboard import *; print('blackboard.sync' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"
