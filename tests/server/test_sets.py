from random import Random

import pydantic
import pytest

from blackboard import Agent, InvalidInput, LimitExceeded
from blackboard.model.operations.observations import ImportObservations
from tests.topics import events_of
from tests.waits import eventually, listed

TOPIC = "app.py", "issue"


async def report(team, **lists):
    return [await team[name].observe_set(*TOPIC, list(items)) for name, items in lists.items()]


async def promoted(board):
    await board.settle()
    return "".join(sorted(await board.get(*TOPIC, [])))


async def finding(board, value):
    await board.settle()
    return next(each for each in (await board.topic(*TOPIC)).findings if each.value == value)


async def test_shared_items_are_promoted_with_no_policy_and_do_not_compete(board, team):
    first, second = await report(team, a="xyq", b="yxxr")
    assert await promoted(board) == "xy"
    topic = await board.topic(*TOPIC)
    assert (topic.lists, topic.contested) == (2, False)
    assert "2 sources looked, and found 4 items" in topic.why and "left out of 1 list" in topic.why
    x, q = await finding(board, "x"), await finding(board, "q")
    assert [(o.id, o.kind, o.value) for o in x.observations] == [
        (first.id, "item", "x"),
        (second.id, "item", "x"),
    ]
    assert (x.voices, x.left_out, q.status, q.left_out) == (2, 0, "candidate", 1)
    assert sorted(e.value for e in await events_of(board, "finding.promoted")) == ["x", "y"]
    assert sorted(f.value for f in await listed(board.findings(status="promoted"))) == ["x", "y"]
    assert sorted(trend.value for trend in await board.trends(*TOPIC)) == list("qrxy")


async def test_linters_agree_across_nearby_lines_and_their_own_messages(board, team):
    class Issue(pydantic.BaseModel):
        kind: str
        line: int
        why: str

    await board.set_policy("issue", match={"kind": "text", "line": 2}, schema=Issue)
    for at, name in enumerate("abcd"):
        kinds = {"SQL injection." if at % 2 else "sql injection": 10 + at % 3, "leak": 40 + at // 2}
        kinds["unused name" if at else "shadowed name"] = 10
        issues = [Issue(kind=kind, line=line, why=f"says {name}") for kind, line in kinds.items()]
        await team[name].observe_set(*TOPIC, issues)
    await board.settle()
    found = await board.get(*TOPIC, as_=list[Issue])
    assert sorted(i.kind.lower().strip(".") for i in found) == [
        "leak",
        "sql injection",
        "unused name",
    ]
    assert [f.voices for f in (await board.topic(*TOPIC)).findings] == [4, 4, 3, 1]
    assert len(await events_of(board, "finding.")) == 3


@pytest.mark.parametrize("policy", [{}, {"many": True}, {"match": "text"}])
async def test_an_item_left_out_of_a_second_look_loses_that_voice(board, team, policy):
    await board.set_policy("issue", **policy)
    *_, before = await report(team, a="xy", b="xy")
    await report(team, b="x")
    assert await promoted(board) == "x"
    assert (await finding(board, "y")).voices == 1
    assert [e.value for e in await events_of(board, "finding.demoted")] == ["y"]
    assert sorted(await board.get(*TOPIC, at=before.seq)) == ["x", "y"]


async def test_empty_lists_count_against_an_item_and_an_abstention_does_not(board, team):
    await report(team, c="")
    assert (await team["c"].topic(*TOPIC)).why == "1 source looked, and found nothing."
    await report(team, a="x", b="x")
    await team["d"].abstain(*TOPIC)
    assert await promoted(board) == "x"
    _, last = await report(team, d="", e="")
    assert await promoted(board) == ""
    assert [topic.subject for topic in await listed(board.conflicts())] == ["app.py"]
    await board.retract(last.id)
    await team["d"].observe_set(*TOPIC, [], ttl=0.01)
    await eventually(lambda: board.get(*TOPIC))
    assert await listed(board.conflicts()) == []


async def test_a_quorum_counts_lists_and_abstentions(board, team):
    await board.set_policy("issue", quorum=4)
    await report(team, a="x", b="x", c="")
    assert await promoted(board) == ""
    await team["d"].abstain(*TOPIC)
    assert await promoted(board) == "x"


async def test_rulings_add_items_and_a_later_list_without_one_challenges_it(board, team):
    await report(team, a="xy", b="x")
    for item in "yz":
        await board.make_ruling(*TOPIC, item, reason="seen")
    assert await promoted(board) == "xyz"
    assert not (await board.topic(*TOPIC)).contested
    await report(team, c="xy")
    await board.settle()
    assert (await board.topic(*TOPIC)).ruling.challenges == 1
    await board.withdraw_ruling(*TOPIC)
    assert await promoted(board) == "xy"


async def test_single_values_and_merges_speak_of_one_item(board, team):
    await report(team, a="xyp", b="xq")
    await team["c"].observe(*TOPIC, "y")
    await board.merge(*TOPIC, ["q"], into="p")
    assert await promoted(board) == "pxy"
    await team["a"].observe(*TOPIC, "x", refutes=True)
    assert await promoted(board) == "py"


async def test_lists_with_one_origin_or_a_citation_are_one_voice(board, team):
    first = await team["a"].observe_set(*TOPIC, ["x"], origin="scan")
    await team["b"].observe_set(*TOPIC, ["x"], origin="scan")
    await team["c"].observe_set(*TOPIC, ["x", "y"], cites=[first.id])
    x, y = await finding(board, "x"), await finding(board, "y")
    assert (x.status, x.voices, x.observations_for, y.voices) == ("candidate", 1, 3, 1)


async def test_repeating_the_item_that_woke_an_agent_adds_no_voice_and_loses_none(
    board, team, agent_options
):
    await report(team, a="x")
    agents = [Agent(name, **agent_options) for name in ("a", "newcomer")]
    for agent in agents:

        @agent.on("finding.promoted", attribute="issue", value="x")
        async def look_again(task):
            await task.board.observe_set(*TOPIC, ["x", "y"])

    async with agents[0].running(), agents[1].running():
        await report(team, b="x")
        await board.settle()
    # Another policy makes the controller start again from what is stored.
    for _ in range(2):
        x, y = await finding(board, "x"), await finding(board, "y")
        assert (x.status, x.voices, x.observations_for, y.voices) == ("promoted", 2, 3, 2)
        assert [len(voice.echoes) for voice in x.by_voice if voice.echoes] == [1]
        await board.set_policy("issue", many=True)


async def test_a_set_is_exported_and_a_forgotten_list_leaves_nothing(board, team, server, tmp_path):
    await report(team, a=["x", "secret"], b="x", c="x")
    await board.settle()
    await board.export(tmp_path / "board.sqlite")
    async with server.connect(f"{board.name}-copy") as copy:
        await copy.restore(tmp_path / "board.sqlite")
        assert await copy.topic(*TOPIC) == await board.topic(*TOPIC)
        await copy.delete()
    await board.forget(source="a")
    assert await promoted(board) == "x"
    topic = await board.topic(*TOPIC)
    assert ([f.value for f in topic.findings], topic.lists) == (["x"], 2)
    assert "secret" not in repr(await events_of(board, ""))


async def test_what_is_no_list_or_is_too_long_is_refused(board, server):
    for items in ("text", {"a": 1}, 7):
        with pytest.raises(InvalidInput, match="items must be a list"):
            await board.observe_set(*TOPIC, items)
    with pytest.raises(LimitExceeded, match="1,001 items"):
        await board.observe_set(*TOPIC, range(1001))
    await import_lists(board, [(f"s{n}", TOPIC[0], list(range(1000))) for n in range(10)])
    with pytest.raises(LimitExceeded, match="no room"):
        await board.observe_set(*TOPIC, [1])
    assert len(await board.get(*TOPIC)) == 1000


async def import_lists(board, lists):
    rows = [
        {"source": source, "subject": subject, "attribute": "issue", "value": items, "kind": "set"}
        | {"mark": f"{source} {subject} {len(items)}"}
        for source, subject, items in lists
    ]
    await board._call(ImportObservations.of(file="lists", rows=rows))


async def test_the_outcome_depends_on_no_order_batching_or_restart(start_daemon):
    random = Random(1)

    def review(hit, noise):
        real = [(n, 9 * n + random.randrange(3)) for n in range(6) if random.random() < hit]
        false = [(random.randrange(20), random.randrange(60)) for _ in range(noise)]
        return [{"kind": f"k{kind}", "line": line} for kind, line in real + false]

    sources = {"a": (0.9, 0), "b": (0.7, 1), "c": (0.5, 2), "d": (0.3, 5)}
    lists = [(name, f"file{n}", review(*how)) for n in range(8) for name, how in sources.items()]
    daemon, outcomes = start_daemon(config="[corroboration]\ncached_says = 1"), []
    for size in (len(lists), 1, 11):
        batches = [lists[start : start + size] for start in range(0, len(lists), size)]
        async with daemon.connect(f"by-{size}") as board:
            await board.set_policy("issue", match={"kind": "text", "line": 2})
            for number, batch in enumerate(batches):
                await import_lists(board, batch)
                if number % 10 == 0:
                    await board.settle()
                if (size, number) == (11, 1):
                    await daemon.restart()
            await board.settle()
            found = await listed(board.findings())
        outcomes.append(sorted((f.subject, str(f.value), f.status, f.confidence) for f in found))
        random.shuffle(lists)
        for _, _, items in lists:
            random.shuffle(items)
    assert outcomes[0] == outcomes[1] == outcomes[2]
    # Rates were learned: an item that only the careful source lists beats the careless one's.
    alone = {f.observations[0].source: f.confidence for f in found if f.voices == 1}
    assert alone["a"] > 2 * alone["d"]
