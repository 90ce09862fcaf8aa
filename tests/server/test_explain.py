"""Each answer that `explain` can give. tests/controller/dispatch has `controller_behind`."""

import re
import secrets
from typing import get_args

import anyio
import pytest

from blackboard import Agent, Forbidden, NotFound
from blackboard.model.explanations import ReasonCode
from blackboard.model.set_aside import BoardPart
from blackboard.model.settings import RedisSettings
from controller.dispatch.core.triggers import TriggerIndex
from namespaces.board_store import BoardStore
from namespaces.redis.client import open_redis
from namespaces.stores import agents, set_aside
from tests.cli.shell import Shell
from tests.docs.pages import ROOT
from tests.waits import eventually, listed

ADDED = "observation.added"


@pytest.fixture
def agent(agent_options):
    """`agent(handler, **trigger)` builds the agent "a", with one trigger."""

    def build(handler=lambda task: None, type=ADDED, settings=None, **trigger):
        built = Agent("a", **agent_options, **settings or {})
        built.on(type, **trigger)(handler)
        return built

    return build


async def store(agent):
    async with agent.running():
        pass


async def write(board, subject="s", attribute="status", value="down", **fields):
    return (await board.observe(subject, attribute, value, **fields)).seq


async def why(board, seq=None):
    """The reasons of the first trigger, as their texts by their codes."""
    (first, *_) = (await board.explain("a", seq)).triggers
    return {reason.code: reason.text for reason in first.reasons}


async def held_back(board):
    return {reason.code: reason.text for reason in (await board.explain("a")).reasons}


async def until(board, seq, code):
    async def check():
        return (await why(board, seq)).get(code)

    return await eventually(check)


def fail(task):
    raise ValueError


def test_every_code_is_documented():
    page = (ROOT / "docs/troubleshooting.md").read_text()
    rows = "".join(re.findall(r"^\| (`.*?) \|", page, re.MULTILINE))
    assert set(re.findall(r"`(\w+)`", rows)) == set(get_args(ReasonCode))


@pytest.mark.parametrize(
    ("trigger", "text"),
    [
        (
            {"type": "memory.added"},
            'type "observation.added", and the trigger needs "memory.added"',
        ),
        ({"subject": "db/*"}, 'has the subject "s", and the trigger needs "db/*"'),
        ({"attribute": "state"}, 'has the attribute "status", and the trigger needs "state"'),
        ({"source": "c"}, 'has the source "b", and the trigger needs "c"'),
        ({"namespace": "c"}, 'has the namespace "b", and the trigger needs "c"'),
        ({"value": "up"}, 'has the value "down", and the trigger needs "up"'),
        ({"min_confidence": 0.9}, "has the confidence 0.5, and the trigger needs at least 0.9"),
    ],
)
async def test_the_filter_that_failed_is_named(board, team, agent, trigger, text):
    await store(agent(**trigger))
    found = await why(board, await write(team["b"], confidence=0.5))
    assert list(found) == ["filter"] and text in found["filter"]


async def test_without_an_event_it_shows_a_match_or_the_nearest_miss(board, agent):
    await store(agent(subject="db", attribute="status"))
    assert list(await why(board)) == ["no_event"]
    near = await write(board, "db", "state")
    await write(board, "web", "load")
    assert (await board.explain("a")).triggers[0].event == near
    await write(board, "db")
    await write(board, "db", "state")
    assert list(await why(board)) == ["queued"] and list(await held_back(board)) == ["no_worker"]


async def test_another_spelling_of_a_name_is_not_blamed(board, agent):
    await store(agent(attribute="Root Cause", value="dns"))
    (reason,) = (
        (await board.explain("a", await write(board, "s", "root_cause"))).triggers[0].reasons
    )
    assert "has the value" in reason.text


async def test_events_that_may_not_wake_it(board, team, agent):
    early = await write(board)
    await store(agent())
    assert list(await why(board, early)) == ["before_start"]
    assert list(await why(board, await write(team["a"]))) == ["own_write"]
    assert list(await why(board, await write(team["b"], namespace="private/b"))) == ["private"]
    gone = await write(team["a"], "gone")
    await board.forget(subject="gone")
    assert list(await why(board, gone)) == ["erased"]


async def test_an_event_that_the_caller_may_not_read_is_not_described(server, board, team, agent):
    await store(agent(value="up"))
    seq = await write(team["b"], "secret plan", namespace="private/b")
    token = await board.create_token(secrets.token_hex(4), role="viewer")
    async with server.connect(board.name, token=token.secret) as viewer:
        assert list(await why(viewer, seq)) == ["private"]
        assert list(await why(viewer)) == ["no_event"]
        assert not re.search("secret|down", (await viewer.explain("a", seq)).model_dump_json())
    with pytest.raises(Forbidden):
        await team["a"].explain("a")


async def test_a_handoff_to_another_agent(board, team, agent, agent_options):
    other = Agent("c", **agent_options)
    other.on("run.handoff")(print)
    await store(other)
    await store(agent(type="run.handoff"))
    async with team["b"].run("job") as run:
        await run.handoff("c", wait=False)
    assert 'was sent to "c" alone' in (await why(board))["addressed"]


@pytest.mark.parametrize(
    "trigger",
    [
        {"type": "finding.promoted", "source": "b"},
        {"type": "finding.*", "namespace": "b"},
        {"type": "conflict.opened", "namespace": "shared"},
        {"namespace": "shared"},
        {"namespace": "private/b"},
    ],
)
async def test_a_trigger_that_can_never_fire_is_warned_of(board, agent, caplog, trigger):
    await store(agent(**trigger))
    assert (await why(board))["never_fires"] in caplog.text


async def test_a_sound_trigger_is_not_warned_of(agent, caplog):
    await store(agent(type="finding.promoted", namespace="sh*", min_confidence=0.9))
    await store(agent(type="*", source="b", namespace="private/a"))
    assert "never" not in caplog.text


async def test_half_a_batch_half_a_join_and_a_schedule(board, agent, agent_options):
    await store(agent(batch=3, within=3600))
    await write(board)
    assert "2 of 3 events" in (await why(board, await write(board)))["batch"]
    joining = Agent("a", **agent_options)
    joining.on_all({"type": ADDED, "attribute": "x"}, {"type": ADDED, "attribute": "y"})(print)
    await store(joining)
    assert 'attribute="y"' in (await why(board, await write(board, "s", "x")))["join"]
    await write(board, "s", "y")
    assert list(await why(board)) == ["queued"]
    ticking = Agent("a", **agent_options)
    ticking.every("0 9 1 1 *")(print)
    await store(ticking)
    await board.settle(tasks=False)
    assert "-01-01 09:00:00 UTC" in (await why(board))["schedule"]
    await store(Agent("a", **agent_options))
    assert "no_triggers" in await held_back(board)


async def test_an_event_from_before_the_trigger_and_one_that_was_replaced(board, agent):
    await store(agent(attribute="other"))
    before = await write(board)
    await board.settle()
    await store(agent(latest_only=True))
    assert list(await why(board, before)) == ["no_task"]
    older, newer = await write(board, value=1), await write(board, value=2)
    await board.settle(tasks=False)
    assert f"Event {newer} has taken" in (await why(board, older))["replaced"]


async def test_the_life_of_a_task(board, agent):
    go = anyio.Event()

    async def handle(task):
        await go.wait()
        if task.event.value == "nap":
            await task.run.sleep("nap", 3600)

    async with agent(handle, serial=True).running():
        first, second, third = [await write(board, value=v) for v in (1, "nap", 3)]
        await until(board, first, "running")
        assert list(await why(board, second)) == ["serial"] and await held_back(board) == {}
        go.set()
        await until(board, second, "suspended")
        assert list(await why(board, first)) == ["done"]
        await board.discard_task((await board.explain("a", third)).triggers[0].reasons[0].task)
        assert list(await why(board, third)) == ["discarded"]


async def test_a_task_is_found_among_many(board, agent):
    await store(agent())
    rows = [{"subject": f"s{n}", "attribute": "status", "value": 1} for n in range(600)]
    written = await board.observe_many(rows)
    await board.settle(tasks=False)
    for number in (1, 300, 600):
        assert f"task-{number}," in (await why(board, written[number - 1].seq))["queued"]


async def test_failures_and_their_breaker(board, agent):
    async with agent(fail, settings={"attempts": 1}).running():
        await until(board, await write(board), "dead")
    async with agent(fail, settings={"backoff": 3600, "max_failures": 2}).running():
        assert "due at" in await until(board, await write(board), "backoff")
        await board.settle(tasks=False)
        assert list(await held_back(board)) == ["failure_breaker"]


async def test_a_rate_and_a_limit_on_spending(board, agent):
    async def spend(task):
        await task.spend(usd=2)

    async with agent(spend, settings={"rate": 0.001, "max_spend": "1/day"}).running():
        await until(board, await write(board), "done")
        assert list(await why(board, await write(board))) == ["queued"]
        found = await held_back(board)
    assert "$2.00" in found["spend_breaker"] and "every 1000 s" in found["rate"]


async def test_the_breakers_of_a_chain_and_an_alert_about_an_alert(start_daemon):
    daemon = start_daemon(config="[dispatch]\nbudget = 3\nmax_spend = 1\n")
    options = {"board": "ops", "url": daemon.url, "token": daemon.token}
    worker = Agent("a", **options)

    @worker.on(ADDED, own_writes=True, max_rounds=1)
    async def handle(task):
        kind = task.event.attribute
        if kind == "spend":
            await task.spend(usd=2)
        subjects = {"loop": "s", "spend": "t", "budget": "tuvw"}.get(kind, "")
        for subject in subjects:
            await task.board.observe(subject, "loop" if kind == "loop" else "leaf", task.id)

    async with worker.running(), daemon.connect("ops") as board:
        for kind in ("loop", "budget", "spend"):
            await write(board, "s", kind)
            await board.settle()
            parked = (await listed(board.tasks("parked")))[-1]
            assert list(await why(board, parked.seqs[0])) == [f"{kind}_breaker"]
        alerted = Agent("alerted", **options)
        alerted.on("task.parked")(lambda task: task.board.observe("s", "loop", task.id))
        async with alerted.running():
            await write(board, "s", "loop")
            await board.settle()
            async with board.subscribe("task.parked", after=0) as alerts:
                for _ in await listed(board.tasks("parked")):
                    last = await anext(alerts)
            explanation = await board.explain("alerted", last)
        assert [reason.code for reason in explanation.triggers[0].reasons] == ["alert"]


async def test_a_task_that_was_dropped(board, team, agent):
    worker = agent(type="finding.promoted", while_promoted=True)
    await store(worker)
    first = await team["b"].observe("s", "status", "down")
    await write(team["c"])
    await board.settle(tasks=False)
    await team["b"].retract(first.id)
    await board.settle(tasks=False)
    async with worker.running():
        assert "demoted" in await until(board, None, "dropped")


async def test_a_promotion_that_a_change_of_policy_was_not_to_wake_for(board, team, agent):
    await store(agent(type="finding.promoted"))
    await write(team["b"])
    await board.settle()
    await board.set_policy("status", threshold=0.5, min_voices=1, wake=False)
    assert "wake=False" in await until(board, None, "quiet")


async def test_a_trigger_that_the_controller_set_aside(server, board, agent):
    await store(agent())
    async with open_redis(server.redis_url, RedisSettings()) as redis:
        stored = BoardStore(redis, board.name)
        (key,) = TriggerIndex(await agents.load(stored)).by_key
        await set_aside.add(stored, BoardPart("trigger", key), "KeyError", "", None)
    assert "KeyError" in (await why(board, await write(board)))["set_aside"]


async def test_a_task_whose_handler_is_gone(board, agent):
    await store(agent(fail))
    seq = await write(board)
    await board.settle(tasks=False)
    async with agent(attribute="other").running():
        await board.settle()
        assert [r.code for r in (await board.explain("a", seq)).reasons] == ["no_handler"]


async def test_a_task_that_a_restore_holds(board, agent, tmp_path):
    await store(agent())
    seq = await write(board)
    await board.export(tmp_path / "board.sqlite")
    await board.restore(tmp_path / "board.sqlite", replace=True)
    assert list(await why(board, seq)) == ["held"]


async def test_an_unknown_agent_or_event_is_an_error(board, agent):
    await store(agent())
    with pytest.raises(NotFound, match='Its agents: "a"'):
        await board.explain("A")
    with pytest.raises(NotFound, match="no event 5"):
        await board.explain("a", 5)


async def test_the_command_prints_it_as_text(server, board, agent):
    await store(agent(print, subject="db"))
    seq = await write(board, "\x1b[2J\u202e")
    printed = Shell(server.env)("why", "a", "--event", seq, "--board", board.name)
    assert "print, on observation.added:\n  Event 1 has the subject" in printed
    assert printed.startswith("No process") and printed.isascii() and "\x1b" not in printed
