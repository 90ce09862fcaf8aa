"""From observations to findings, through a real server."""

from contextlib import AsyncExitStack
from datetime import UTC, datetime, timedelta

import anyio
import pytest

from blackboard import Agent, InvalidInput, connect
from blackboard.model.operations.findings import CountConflicts, ListConflicts, ListFindings
from tests.topics import events_of, findings_summary, import_rows, listed


async def test_two_independent_voices_promote_a_value(board, team):
    first = await team["a"].observe("checkout", "cause", "dns", confidence=0.8)
    assert await team["a"].get("checkout", "cause", "unknown") == "unknown"
    await team["b"].observe("checkout", "cause", "dns", confidence=0.8)
    assert await team["b"].get("checkout", "cause") == "dns"
    topic = await board.topic("checkout", "cause")
    assert topic.promoted == topic.findings
    assert topic.why.startswith('"dns" is promoted at 9')
    assert topic.why.endswith("on 2 independent voices (a and b).")
    (event,) = await events_of(board, "finding.*")
    assert (event.type, event.namespace, event.value) == ("finding.promoted", "shared", "dns")
    assert (event.voices, event.confidence) == (2, topic.findings[0].confidence)
    assert event.chain != f"chain-{first.seq}"


async def test_rivals_are_kept_and_attributed_and_open_a_conflict(board, team):
    await team["a"].observe("checkout", "cause", "dns", confidence=0.8, note="lookups time out")
    await team["b"].observe("checkout", "cause", "disk", confidence=0.7)
    await board.settle()
    (topic,) = await listed(board.conflicts())
    observed = [(f.value, [(o.source, o.note) for o in f.observations]) for f in topic.findings]
    assert observed == [("dns", [("a", "lookups time out")]), ("disk", [("b", None)])]
    assert (topic.contested, topic.promoted) == (True, [])
    assert topic.why.startswith("Sources disagree")
    assert "1 more independent voice" in topic.why
    assert await board._call(CountConflicts()) == 1

    for name in "cde":
        await team[name].observe("checkout", "cause", "dns", confidence=0.9)
    assert await findings_summary(board) == [("dns", "promoted", 4), ("disk", "outranked", 1)]
    assert await listed(board.conflicts()) == []
    kinds = [event.type for event in await events_of(board, "conflict.*")]
    assert kinds == ["conflict.opened", "conflict.resolved"]


async def test_a_hundred_echoes_are_one_voice(board, team):
    first = await team["a"].observe("checkout", "cause", "dns", confidence=0.9)
    await import_rows(
        board, [(f"echo-{n}", "checkout", "dns") for n in range(100)], cites=[first.id]
    )
    assert await findings_summary(board) == [("dns", "candidate", 1)]
    topic = await board.topic("checkout", "cause")
    (voice,) = topic.findings[0].by_voice
    assert (len(voice.echoes), voice.shared) == (100, ["cites"])
    assert "100 more observations add no voice: echoes" in topic.why
    await team["b"].observe("checkout", "cause", "dns", confidence=0.9)
    assert await findings_summary(board) == [("dns", "promoted", 2)]


async def test_an_echo_stays_one_when_its_source_observes_again(board, team):
    lookup = await team["a"].observe("checkout", "lookups", "slow")
    second = await team["b"].observe("checkout", "cause", "dns", cites=[lookup.id])
    await team["c"].observe("checkout", "cause", "dns", cites=[second.id])
    await team["a"].observe("checkout", "lookups", "slower")
    await team["a"].observe("checkout", "cause", "dns")
    assert await findings_summary(board) == [("dns", "candidate", 1)]


async def test_citing_a_memory_shares_its_authors_voice(board, team):
    memory = await team["a"].remember("The cause was DNS")
    await team["a"].observe("checkout", "cause", "dns")
    await team["b"].observe("checkout", "cause", "dns", cites=[memory.id])
    assert await findings_summary(board) == [("dns", "candidate", 1)]


async def test_one_agent_repeating_itself_is_one_voice(board, team):
    await team["a"].observe_many(
        [{"subject": "checkout", "attribute": "cause", "value": "dns"}] * 100
    )
    assert await findings_summary(board) == [("dns", "candidate", 1)]
    assert len((await board.topic("checkout", "cause")).findings[0].observations) == 1


async def test_tokens_of_one_group_are_one_voice(server, board):
    for name in ("replica-1", "replica-2"):
        token = await board.create_token(f"{name}-{board.name}", group="model")
        async with connect(board.name, url=server.url, token=token.secret) as replica:
            await replica.observe("checkout", "cause", "dns", confidence=0.95)
    assert await findings_summary(board) == [("dns", "candidate", 1)]


async def test_spellings_of_one_value_are_promoted_once_with_two_controllers(start_daemon):
    first = start_daemon()
    start_daemon("--redis", first.redis_url, "--role", "controller")
    async with AsyncExitStack() as stack, first.connect("ops") as board:
        spellings = ["DNS", "dns ", "Dns", " dNs", "ＤＮＳ"]
        agents = [await stack.enter_async_context(first.connect("ops", n)) for n in "abcde"]
        await agents[0].observe("checkout", "cause", spellings[0])
        async with anyio.create_task_group() as tasks:
            for agent, spelling in zip(agents[1:], spellings[1:], strict=True):
                tasks.start_soon(agent.observe, "checkout", "cause", spelling)
        assert await findings_summary(board) == [("DNS", "promoted", 5)]
        assert len(await events_of(board, "finding.*")) == 1
        await stack.aclose()


@pytest.mark.parametrize("ending", ["retracted", "expired"])
async def test_a_promotion_falls_with_one_of_its_two_observations(board, team, ending):
    async with board.subscribe("finding.*") as events:
        await team["a"].observe("checkout", "cause", "dns", confidence=0.8)
        ttl = 0.05 if ending == "expired" else None
        second = await team["b"].observe("checkout", "cause", "dns", confidence=0.8, ttl=ttl)
        if ending == "retracted":
            await team["b"].retract(second.id)
        seen = [await anext(events), await anext(events)]
    assert [(e.type, e.value) for e in seen] == [
        ("finding.promoted", "dns"),
        ("finding.demoted", "dns"),
    ]
    assert await findings_summary(board) == [("dns", "candidate", 1)]
    then = await board.topic("checkout", "cause", at=second.seq)
    assert [(o.source, o.ended) for o in then.promoted[0].observations] == [
        ("a", None),
        ("b", None),
    ]


async def test_a_task_that_restates_its_promotion_adds_no_voice(board, team, agent_options):
    parrot = Agent("parrot", **agent_options)

    @parrot.on("finding.promoted")
    async def restate(task):
        await task.board.observe(task.event.subject, task.event.attribute, task.event.value)

    async with parrot.running():
        for name in "ab":
            await team[name].observe("checkout", "cause", "dns", confidence=0.8)
        assert await findings_summary(board) == [("dns", "promoted", 2)]
    assert (await board.topic("checkout", "cause")).findings[0].observations_for == 3


async def test_private_observations_are_never_weighed_or_shown(board, team):
    await team["a"].observe("checkout", "cause", "dns")
    last = await team["b"].observe("checkout", "cause", "dns", namespace="private/b")
    assert await findings_summary(board) == [("dns", "candidate", 1)]
    then = await team["c"].topic("checkout", "cause", at=last.seq)
    assert [o.source for o in then.findings[0].observations] == ["a"]


async def test_every_past_moment_reads_as_it_did_then(board, team):
    seen = {}
    for name, value in [("a", "dns"), ("b", "disk"), ("b", "dns"), ("c", "cpu"), ("a", "cpu")]:
        observed = await team[name].observe("checkout", "cause", value, confidence=0.8)
        seen[observed.seq] = await team[name].topic("checkout", "cause")
    for seq, topic in seen.items():
        assert await board.topic("checkout", "cause", at=seq) == topic
        assert await listed(board.findings(at=seq)) == topic.findings
        assert await listed(board.conflicts(at=seq)) == [topic] * topic.contested
    assert (await board.topic("checkout", "cause", at=0)).findings == []
    trends = {trend.value: trend.points for trend in await board.trends("checkout", "cause")}
    dns = [next(f for f in t.findings if f.value == "dns").confidence for t in seen.values()]
    assert [point.confidence for point in trends["dns"]] == dns


async def test_what_changes_over_time_follows_the_newest_reports(board, team):
    await board.set_policy("status", half_life=timedelta(hours=1))
    yesterday = datetime.now(UTC) - timedelta(days=1)
    for name in "ab":
        down = await team[name].observe(
            "api", "status", "down", confidence=0.8, observed_at=yesterday
        )
    for name in "cd":
        await team[name].observe("api", "status", "up", confidence=0.8)
    assert await team["d"].get("api", "status") == "up"
    assert await board.get("api", "status", at=down.seq) == "down"
    assert await board.get("api", "status", at=down.time) == "down"


@pytest.mark.parametrize("value", [2**64, 0.1 + 0.2, [], {}, "", None, "a\0b 🙂", False])
async def test_any_value_is_promoted_exactly(board, team, value):
    for name in "ab":
        await team[name].observe("x", "y", value, confidence=0.8)
    assert repr(await team["b"].get("x", "y", "missing")) == repr(value)
    assert repr((await events_of(board, "finding.*"))[0].value) == repr(value)


async def test_listings_give_each_finding_once_at_any_page_size(board):
    rows = [(f"s{n}", f"host/{t}", n % (t % 5 + 1)) for t in range(230) for n in range(5)]
    await import_rows(board, [*rows, ("s0", "other", 1)])
    await board.settle()
    whole = await listed(board.findings(subject="host/*"))
    assert len({(f.subject, f.value) for f in whole}) == len(whole) == 46 * 15
    assert await listed(board._list(ListFindings.of(subject="host/*", limit=7))) == whole
    assert len(await listed(board.findings(best=True))) == 231
    promoted = await listed(board.findings(status="promoted", attribute="cause"))
    assert promoted == [f for f in whole if f.status == "promoted"] != []
    assert [f.value for f in await listed(board.findings(subject="other"))] == [1]
    with pytest.raises(InvalidInput, match="page"):
        await board._call(ListFindings.of(page="nonsense"))


async def test_conflicts_are_listed_newest_first_at_any_page_size(board):
    await board.set_policy("cause", min_voices=3)
    await import_rows(board, [(name, f"t{n}", name) for n in range(30) for name in "ab"])
    for limit in (1, 7, 30):
        pages = board._list(ListConflicts.of(limit=limit))
        assert [topic.subject async for topic in pages] == [f"t{n}" for n in range(29, -1, -1)]
    assert [topic.subject async for topic in board.conflicts(subject="*5")] == ["t25", "t15", "t5"]
    assert [topic.subject async for topic in board.conflicts(subject="t5")] == ["t5"]


async def test_a_large_topic_shows_some_evidence_and_complete_counts(board):
    await import_rows(board, [(f"s{n}", "checkout", "dns" if n else "disk") for n in range(1200)])
    assert await findings_summary(board) == [("dns", "promoted", 1199), ("disk", "outranked", 1)]
    dns, disk = (await board.topic("checkout", "cause")).findings
    assert (dns.observations_for, len(dns.observations), len(disk.observations)) == (1199, 200, 1)
    assert (dns.observations[0].source, dns.observations[-1].source) == ("s1", "s1199")


async def test_what_is_learned_later_reranks_an_old_topic(board):
    await import_rows(board, [("sloppy", "checkout", "disk"), ("good", "checkout", "dns")])
    assert (await findings_summary(board))[0][0] == "disk"
    samples = [
        (source, f"t{t}", f"wrong-{t}" if source == "sloppy" else f"right-{t}")
        for t in range(40)
        for source in ("good", "fair", "fine", "sloppy")
    ]
    await import_rows(board, samples)
    assert (await findings_summary(board))[0][0] == "dns"
    reliability = {source.name: source.reliability async for source in board.sources()}
    assert reliability["sloppy"] < 0.3 < 0.9 < reliability["good"]


async def test_forgetting_a_source_reweighs_what_rested_on_it(board, team):
    await team["a"].observe("checkout", "cause", "DNS", confidence=0.8)
    last = await team["b"].observe("checkout", "cause", "dns", confidence=0.8)
    await team["a"].observe("only-a", "cause", "secret")
    await board.settle()
    await board.forget(source="a")
    assert await findings_summary(board) == [("dns", "candidate", 1)]
    assert [source.name async for source in board.sources()] == ["b"]
    assert [finding.value async for finding in board.findings()] == ["dns"]
    assert await board.get("checkout", "cause", at=last.seq) == "dns"
    assert (await events_of(board, "finding.demoted"))[0].value == "dns"
