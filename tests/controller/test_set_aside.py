"""What makes the controller fail is set aside and named, and the rest of the board goes on."""

import secrets

import anyio
import pytest

from blackboard import Agent, InvalidInput, connect
from blackboard.cli.diagnostics import _check_board
from blackboard.model.operations.agents import RegisterAgent
from blackboard.model.triggers import Condition, Schedule
from controller.corroboration import refit_job
from controller.corroboration.core.updates import TopicUpdater
from controller.corroboration.stage import Corroboration
from namespaces.stores import events, timers
from tests.waits import eventually, listed

SKIPPED_HOUR = {"cron": "*/15 2 * 3 SUN#2", "tz": "America/New_York"}


@pytest.fixture
async def ops(local_server):
    async with connect(secrets.token_hex(6), **local_server) as board:
        yield board
        await board.delete()


@pytest.fixture
def say(local_server, ops):
    async def say(subject, value="dns", sources="ab", **fields):
        for name in sources:
            async with connect(ops.name, name=name, **local_server) as board:
                await board.observe(subject, "cause", value, confidence=0.9, **fields)

    return say


@pytest.fixture
def register(local_server, ops):
    async def register(name, **trigger):
        async with connect(ops.name, name=name, **local_server) as board:
            await board._call(RegisterAgent.of(triggers=[{"handler": "work", **trigger}]))

    return register


def fail_if(monkeypatch, owner, name, condition):
    original = getattr(owner, name)

    def failing(*arguments, **options):
        if condition(*arguments):
            raise ZeroDivisionError("a secret value")
        return original(*arguments, **options)

    monkeypatch.setattr(owner, name, failing)


async def problem_of(board):
    async def problems():
        return (await board.summary()).problems

    (problem,) = await eventually(problems)
    assert "secret" not in problem
    return problem


async def recovers(board):
    async def is_well():
        return not (await board.summary()).problems

    await eventually(is_well)


async def tasks_of(board, agent):
    await board.settle(tasks=False)
    return len(await listed(board.tasks(agent=agent)))


@pytest.mark.parametrize("first", ["dns", "poison"])
async def test_a_failing_topic_is_named_and_later_weighed_from_all_its_observations(
    ops, say, monkeypatch, first
):
    fail_if(monkeypatch, TopicUpdater, "add_vote", lambda *given: given[-1] == "poison")
    await say("bad", first)
    await say("bad", "poison", "c")
    assert 'The topic "cause" of "bad" is set aside' in await problem_of(ops)
    await say("bad", "disk", "abc")
    await say("good")
    await ops.settle()
    assert await ops.get("good", "cause") == "dns"

    await recovers(ops)
    (finding,) = (await ops.topic("bad", "cause")).findings
    assert (finding.value, finding.voices, finding.status) == ("disk", 3, "promoted")


async def test_a_failing_trigger_stops_no_other(ops, say, register, monkeypatch):
    fail_if(monkeypatch, Condition, "passes", lambda condition, *_: condition.subject == "s*")
    await register("bad", conditions=[{"type": "observation.added", "subject": "s*"}])
    await register("good", conditions=[{"type": "observation.added"}])
    await say("s")
    assert 'The trigger "work" of "bad"' in await problem_of(ops)
    assert await tasks_of(ops, "good") == 2

    monkeypatch.undo()

    async def runs_again():
        return "may have missed events" in await problem_of(ops)

    await eventually(runs_again)
    before = await tasks_of(ops, "bad")
    await say("s2")
    assert await tasks_of(ops, "bad") == before + 2


async def test_a_cron_line_that_never_matches_in_its_zone_is_refused(local_server, register):
    with pytest.raises(InvalidInput, match="never matches in America/New_York"):
        Agent("clock", **local_server).every(**SKIPPED_HOUR)
    with pytest.raises(InvalidInput, match="never matches"):
        await register("clock", schedule=SKIPPED_HOUR)


async def test_such_a_line_that_is_already_stored_is_set_aside(ops, say, register, monkeypatch):
    monkeypatch.setattr(Schedule, "require_ticks", lambda _: None)
    await register("clock", schedule=SKIPPED_HOUR)
    await say("s")
    assert '"work" of "clock" is set aside' in await problem_of(ops)
    await ops.settle()
    assert await ops.get("s", "cause") == "dns"
    found = await listed(_check_board(ops, await ops.summary(), anyio.current_time() + 30))
    assert [state for state, text in found if "set aside" in text] == ["problem"]


async def test_an_event_that_cannot_be_read_is_skipped_alone(ops, say, register, monkeypatch):
    def has_poison(_, entries):
        return any(e.observation and e.observation.value == "poison" for e in entries)

    await register("worker", conditions=[{"type": "observation.added"}])
    fail_if(monkeypatch, events, "from_entries", has_poison)
    await say("s", "poison", "a")
    await say("t")
    assert "woke no agent" in await problem_of(ops)
    monkeypatch.undo()
    assert await tasks_of(ops, "worker") == 2


async def test_a_failing_timer_is_put_off_and_not_lost(ops, say, monkeypatch):
    async def fail(board, ids):
        raise ZeroDivisionError

    monkeypatch.setitem(timers._ACTIONS, "observation", fail)
    await say("brief", ttl=0.05)
    assert '"observation" is set aside' in await problem_of(ops)
    await say("s")
    assert await eventually(lambda: ops.get("s", "cause")) == "dns"
    monkeypatch.undo()

    async def has_expired():
        return await ops.get("brief", "cause") is None

    await eventually(has_expired)


async def test_a_failing_refit_leaves_the_board_settled(ops, say, monkeypatch):
    fail_if(monkeypatch, refit_job, "refit", lambda *_: True)
    for subject in "123456789":
        await say(subject)
    assert "learning which sources to trust" in await problem_of(ops)
    await ops.settle()
    monkeypatch.undo()
    await recovers(ops)


async def test_a_failure_of_no_part_is_named_and_skips_nothing(ops, say, monkeypatch):
    fail_if(monkeypatch, Corroboration, "decide", lambda *_: True)
    await say("s")
    assert "The controller keeps failing on this board" in await problem_of(ops)
    monkeypatch.undo()
    await recovers(ops)
    await ops.settle()
    assert await ops.get("s", "cause") == "dns"
