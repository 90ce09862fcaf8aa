"""Old history is deleted, and everything that is still needed is kept."""

import anyio
import pytest

from blackboard import Agent, CursorLost, HistoryTrimmed, LimitExceeded, WrongState
from blackboard.model.operations.observations import ImportObservations
from blackboard.model.settings import RetentionSettings
from namespaces.board_store import BoardStore
from namespaces.redis.client import open_redis
from namespaces.redis.keys import board_prefix
from namespaces.redis.scripts import Script
from namespaces.retention import cutoff, sweep_if_due
from namespaces.stores import boards, commits
from tests.redis_servers import Redis
from tests.topics import findings_summary, import_rows
from tests.waits import eventually, listed, take

_LENGTH = {b"hash": "HLEN", b"zset": "ZCARD", b"stream": "XLEN", b"list": "LLEN"}


def sizes(daemon, name):
    """The length of each key, except stored replies, which expire after 20 minutes."""
    with daemon.redis() as client:
        return {
            short: client.execute_command(length, key)
            for key in client.keys(board_prefix(name) + "*")
            if (short := key.decode().rpartition(":")[2]) not in ("meta", "replies")
            and (length := _LENGTH.get(client.type(key)))
        }


@pytest.fixture
async def sweep(server, board):
    """Sweeps the board as if all but its last entry were past retention."""

    async def run_sweep(**settings):
        for tick in range(2):
            await board.observe("clock", "tick", tick, namespace=f"private/{board.source}")
        await board.settle(tasks=False)
        async with open_redis(server.redis_url) as client:
            store = BoardStore(client, board.name)
            assert await sweep_if_due(store, RetentionSettings(entries=1, **settings))

    return run_sweep


async def test_a_board_under_steady_load_with_ttls_returns_to_the_same_size(start_daemon):
    daemon = start_daemon(config="[retention]\nseconds = 1\ndone_claim_seconds = 1")
    fixer = Agent("fixer", board="ops", url=daemon.url, token=daemon.token, concurrency=4)

    @fixer.on("observation.added", attribute="cause", source="a")
    async def fix(task):
        await task.board.observe(task.event.subject, "fix", "restart", ttl=0.5)

    async def round_of_work(number):
        for n in range(30):
            subject = f"incident/{number}/{n}"
            await a.observe(subject, "cause", "disk", ttl=60)
            await a.observe(subject, "cause", "dns", confidence=0.9, ttl=0.5)
            await b.observe(subject, "cause", "dns", confidence=0.9, ttl=0.5)
            await a.observe("gauge", "load", n)
        await (await a.claim(f"done/{number}")).done("result")
        await a.claim(f"lapses/{number}", lease=1)
        await board.settle()

    async def is_swept():
        # Each call supersedes the current observation, so the log always ends the same way.
        await a.observe("gauge", "load", 0)
        await board.settle()
        await anyio.sleep(0.3)
        found = sizes(daemon, "ops")
        gone = {"tasks", "task_numbers", "tasks_by_state", "chain_budgets", "marks", "lessons"}
        gone |= {"claims", "claim_results", "claims_seen_done", "observation_ends", "conflicts"}
        gone |= {"claim_events"}
        return not gone & found.keys() and max(found.values()) <= 12

    async with (
        daemon.connect("ops") as board,
        daemon.connect("ops", "a") as a,
        daemon.connect("ops", "b") as b,
        fixer.running(),
    ):
        for number in range(2):
            await round_of_work(number)
            await eventually(is_swept)
            assert (await board.summary()).bytes < 12_000
        assert await findings_summary(board, "gauge", "load") == [(0, "candidate", 1)]
    assert "Traceback" not in daemon.log.read_text()


async def test_older_moments_are_rejected_and_the_present_is_unchanged(server, board, team, sweep):
    first = await team["a"].observe("checkout", "cause", "DNS", confidence=0.9)
    for name in "bc":
        await team[name].observe("checkout", "cause", "dns", confidence=0.9)
    # The observation that holds the text of the finding's value is superseded, and must stay.
    await team["a"].observe("checkout", "cause", "dns", confidence=0.9)
    retracted = await team["d"].observe("checkout", "cause", "disk")
    await team["d"].retract(retracted.id)
    for value in range(40):  # Enough findings for versions to be stored as changes.
        await import_rows(board, [(f"s{value}", "wide", value)])
    await board.make_ruling("ruled", "cause", "power", reason="Seen on site")
    cursor = (await take(board.subscribe(after=0), 1))[0].cursor
    await board.settle()
    before = [await board.topic(subject, "cause") for subject in ("checkout", "wide", "ruled")]
    size, versions = (await board.summary()).bytes, sizes(server, board.name)["versions"]

    await sweep()

    head = (await board.summary()).seq
    for topic in before:
        assert await board.topic(topic.subject, "cause") == topic
        assert (await board.topic(topic.subject, "cause", at=head)).findings == topic.findings
    assert sizes(server, board.name)["versions"] < versions / 2
    assert (await board.summary()).bytes < size
    assert retracted.id not in [o.id async for o in board.observations(ended=True)]
    with pytest.raises(HistoryTrimmed):
        await board.topic("checkout", "cause", at=first.seq)
    with pytest.raises(HistoryTrimmed):
        await listed(board.observations(at=first.time))
    with pytest.raises(CursorLost):
        await take(board.subscribe(after=cursor), 1)


async def test_waiting_tasks_and_incomplete_joins_keep_their_events_and_no_others(
    server, board, team, agent_options, sweep
):
    agent, got = Agent("late", **agent_options), {}

    @agent.on("observation.added", attribute="alarm")
    async def alone(task):
        got["alone"] = task.event.value

    @agent.on_all(*({"type": "observation.added", "attribute": a} for a in ("left", "right")))
    async def joined(task):
        got["joined"] = [event.value for event in task.events]

    async with agent.running():
        pass
    await team["a"].observe("s", "left", "left")
    for attribute in ("alarm", "noise"):
        await team["a"].retract((await team["a"].observe("s", attribute, attribute)).id)
    await sweep()
    assert sizes(server, board.name)["log"] == 3
    await team["a"].observe("s", "right", "right")
    async with agent.running():
        await board.settle()
    assert got == {"alone": "alarm", "joined": ["left", "right"]}
    await sweep()
    left = sizes(server, board.name)
    assert left["log"] == 1
    assert not {"observation_ends", "chain_budgets"} & left.keys()


async def test_a_done_claim_stays_done(board, team, sweep):
    await (await team["a"].claim("job")).done("result")
    await sweep()
    await sweep()
    assert await team["b"].claim("job") is None


async def test_an_emptied_topic_can_be_observed_again(server, board, team, sweep):
    await team["a"].retract((await team["a"].observe("checkout", "cause", "disk")).id)
    await sweep()
    assert "versions" not in sizes(server, board.name)
    for name in "ab":
        await team[name].observe("checkout", "cause", "dns", confidence=0.9)
    assert await findings_summary(board) == [("dns", "promoted", 2)]


async def test_closed_questions_are_deleted(server, board, sweep):
    await board.ask("checkout", "cause")
    assert sizes(server, board.name)["directives"] == 1
    await sweep()
    assert "directives" not in sizes(server, board.name)


async def import_state(board, file, value):
    """Imports an undated row, as a file's last on its topic. Returns whether it was added."""
    row = {"source": "s", "subject": "checkout", "attribute": "cause", "value": value}
    rows = [{**row, "mark": value, "renewable": True}]
    imported = await board._call(ImportObservations.of(file=file, rows=rows))
    await board.settle()
    return imported.added == 1


async def test_an_old_file_does_not_bring_back_a_replaced_row(board, sweep):
    for file, value in [("monday", "dns"), ("tuesday", "dns"), ("friday", "disk")]:
        await import_state(board, file, value)
    await sweep()
    assert not await import_state(board, "monday", "dns")
    assert not await import_state(board, "tuesday", "dns")
    assert await findings_summary(board) == [("disk", "candidate", 1)]


@pytest.mark.parametrize("is_swept", [False, True])
@pytest.mark.parametrize("how", ["retract"])
async def test_a_withdrawn_row_stays_so_until_its_source_has_reported_something_else(
    board, team, sweep, how, is_swept
):
    await import_state(board, "monday", "dns")
    (row,) = await listed(board.observations())
    await (board.retract(row.id) if how == "retract" else board.forget(id=row.id, wait=False))
    await team["a"].observe("checkout", "cause", "power")
    if is_swept:
        await sweep()
    assert not await import_state(board, "monday", "dns")
    assert not await import_state(board, "monday, with more rows", "dns")
    assert await import_state(board, "tuesday", "disk")
    assert not await import_state(board, "monday", "dns")
    assert await import_state(board, "wednesday", "dns")


async def test_a_swept_board_can_be_exported_and_restored(board, team, sweep, tmp_path):
    for value in ("disk", "dns"):
        await team["a"].observe("checkout", "cause", value)
    await sweep()
    await board.export(tmp_path / "board.db")
    await board.restore(tmp_path / "board.db", replace=True)
    await team["b"].observe("checkout", "cause", "dns", confidence=0.9)
    assert [(value, voices) for value, _, voices in await findings_summary(board)] == [("dns", 2)]
    with pytest.raises(HistoryTrimmed):
        await board.topic("checkout", "cause", at=1)


async def test_the_log_is_not_trimmed_past_the_controllers_cursor(redis_url, start_daemon):
    gateway = start_daemon("--redis", redis_url, "--role", "gateway")
    async with gateway.connect("ops", "a") as board, open_redis(redis_url) as client:
        for value in range(20):
            await board.observe("s", "a", value)
        store, settings = BoardStore(client, "ops"), RetentionSettings(entries=1, seconds=1)
        await eventually(lambda: sweep_if_due(store, settings))
        assert [e.seq for e in (await commits.read_turn(store)).entries] == list(range(1, 21))

        stale = await eventually(lambda: cutoff.advance(store, settings))
        await boards.delete(store)
        with pytest.raises(WrongState, match="deleted or restored"):
            await stale.run(Script("retention/finish_sweep"))
        assert await client.call("KEYS", board_prefix("ops") + "*") == []


async def test_a_full_redis_rejects_writes_clearly_and_recovers_as_ttls_expire(
    tmp_path, start_daemon
):
    with Redis(tmp_path, "maxmemory 8mb") as redis:
        daemon = start_daemon("--redis", redis.url, config="[retention]\nseconds = 1")
        async with daemon.connect("ops", "a") as board:
            with pytest.raises(LimitExceeded, match="out of memory") as error:
                for n in range(1000):
                    kept = await board.observe(f"s{n}", "dump", "x" * 200_000, ttl=5)
            assert error.value.details["limit"] == "maxmemory"
            redis("CONFIG", "SET", "maxmemory", "1")
            assert (await listed(board.observations(subject=kept.subject)))[0].id == kept.id
            await daemon.restart()

            async def is_compacted():
                return (await board.summary()).bytes < 500_000

            await eventually(is_compacted)
            redis("CONFIG", "SET", "maxmemory", "8mb")
            await board.observe("s", "dump", "x" * 200_000)
            await board.settle()
        assert "Traceback" not in daemon.log.read_text()


async def test_sets_outlive_their_history(board, team, sweep):
    # The first list holds the text of "x" after it is replaced. The other topic has no finding.
    for name, items in (("a", ["y", "x"]), ("b", ["x"]), ("a", ["x"])):
        await team[name].observe_set("app.py", "issue", items)
    await team["a"].observe_set("clean.py", "issue", [])
    await board.settle()
    before = [await board.topic(subject, "issue") for subject in ("app.py", "clean.py")]
    await sweep()
    assert [await board.topic(topic.subject, "issue") for topic in before] == before
    assert len(await listed(board.observations(subject="app.py"))) == 3


async def test_what_old_chains_cost_goes_and_an_agents_total_stays(
    server, board, agent_options, sweep
):
    agent = Agent("worker", **agent_options)

    @agent.answers("cause")
    async def opinion(task):
        await task.spend(usd=1)

    async with agent.running():
        await board.ask("checkout", "cause")
    await sweep()
    assert await listed(board.spending("chain")) == []
    assert [total.usd async for total in board.spending("agent")] == [1]
    assert not sizes(server, board.name).keys() & {"chain_budgets", "ask_endings"}


async def test_a_topic_keeps_its_question_and_its_abstentions(board, team, sweep):
    await team["a"].observe("replaced", "n", 1, question="How many?")
    await team["a"].observe("replaced", "n", 2)
    await board.ask("asked", "n", question="How few?")
    await team["a"].abstain("asked", "n")
    gone = await team["a"].observe("empty", "n", 1, question="How odd?")
    await team["a"].retract(gone.id)
    await sweep()
    topics = [await board.topic(subject, "n") for subject in ("replaced", "asked", "empty")]
    assert [topic.question for topic in topics] == ["How many?", "How few?", None]
    assert len(topics[1].abstentions) == 1
    await team["a"].observe("empty", "n", 1, question="How new?")
    assert (await team["a"].topic("empty", "n")).question == "How new?"


async def test_a_sweep_keeps_suspended_observations_and_drops_the_links_of_replaced_ones(
    server, board, team, sweep
):
    await board.make_ruling("checkout", "cause", "dns", reason="r")
    [cause] = (await board.topic("checkout", "cause")).promoted
    await team["c"].observe("checkout", "fix", "wait", given=[cause])
    await team["c"].abstain("checkout", "fix")
    for name in "ab":
        await team[name].observe("checkout", "fix", "fail over", given=[cause])
    await board.make_ruling("checkout", "cause", "load", reason="r")
    await sweep()
    left = sizes(server, board.name)
    assert [left[key] for key in ("premises", "dependants", "premises_by_topic")] == [2, 2, 2]
    await board.make_ruling("checkout", "cause", "dns", reason="r")
    assert await board.get("checkout", "fix") == "fail over"
