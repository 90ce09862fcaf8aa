"""Policies, rulings and merges, through a real server."""

import anyio
import pytest

from blackboard import Forbidden, InvalidInput, NotFound, SetupError, VersionMismatch
from blackboard.model.operations.rulings import MakeRuling, WithdrawRuling
from blackboard.model.settings import Settings
from tests.weighing import events_of, import_rows, listed, standing

TOPIC = ("checkout", "cause")


async def test_values_of_a_many_attribute_do_not_conflict(board, team):
    await board.set_policy("depends_*", many=True)
    for name, value in [("a", "db"), ("b", "cache"), ("a", "cache"), ("b", "db")]:
        await team[name].observe("checkout", "depends_on", value, confidence=0.8)
    assert await team["b"].get("checkout", "depends_on") == ["db", "cache"]
    assert await events_of(board, "conflict.*") == []


async def test_a_changed_policy_reaches_old_topics_and_leaves_the_past_alone(board, team):
    for name, value in [("a", "db"), ("b", "db"), ("a", "cache")]:
        last = await team[name].observe(*TOPIC, value, confidence=0.8)
    before = await team["a"].topic(*TOPIC)
    await board.set_policy("cause", many=True)
    assert await board.get(*TOPIC) == ["db"]
    assert await listed(board.conflicts()) == []
    assert await board.topic(*TOPIC, at=last.seq) == before
    await board.remove_policy("cause")
    after = (await board.topic(*TOPIC)).findings
    assert [f.observations for f in after] == [f.observations for f in before.findings]
    assert await listed(board.policies()) == []
    with pytest.raises(NotFound, match="no policy"):
        await board.remove_policy("cause")


async def test_a_raised_threshold_demotes_at_once(board):
    await import_rows(board, [(name, "checkout", "dns") for name in "ab"], confidence=0.8)
    await board.set_policy("*", threshold=0.97)
    topic = await board.topic(*TOPIC)
    assert (topic.promoted, topic.policy.threshold) == ([], 0.97)
    assert topic.why.endswith("It needs 97% confidence.")


async def test_near_numbers_are_shown_together(board):
    await import_rows(
        board, [("a", "checkout", 20.0), ("b", "checkout", 20.4), ("c", "checkout", 25)]
    )
    await board.set_policy("cause", tolerance=0.5)
    findings = await listed(board.findings())
    assert [[o.value for o in finding.observations] for finding in findings] == [[20.0, 20.4], [25]]


@pytest.mark.parametrize(
    "fields",
    [{"treshold": 0.5}, {"threshold": 90}, {"min_voices": 0}, {"choices": []}, {"half_life": -1}],
)
async def test_a_bad_policy_is_refused_by_its_field(board, fields):
    with pytest.raises(InvalidInput, match=next(iter(fields))):
        await board.set_policy("cause", **fields)


async def test_the_config_file_sets_policies_that_a_board_can_replace(start_daemon):
    daemon = start_daemon(config='[policies."c*"]\nmany = true\nmin_voices = 1\nthreshold = 0.5')
    async with daemon.connect("ops") as board:
        await import_rows(board, [("a", "checkout", "db"), ("a", "checkout", "cache")])
        assert await board.get(*TOPIC) == ["db", "cache"]
        assert (await board.topic(*TOPIC)).policy == (await listed(board.policies()))[0]
        await board.set_policy("c*")
        assert await standing(board) == [("cache", "candidate", 1)]
        await board.remove_policy("c*")
        assert await board.get(*TOPIC) == ["db", "cache"]
        daemon.folder.with_suffix(".toml").write_text("")
        await daemon.restart()
        await board.observe("other", "topic", 1)
        assert await standing(board) == [("cache", "candidate", 1)]


def test_a_bad_policy_in_the_config_file_is_named():
    assert Settings().policies.listed() == []
    with pytest.raises(SetupError, match=r"status\.half_lif"):
        Settings.parse({"policies": {"status": {"half_lif": 60}}})


async def test_a_ruling_stands_against_later_evidence_until_it_is_withdrawn(board, team):
    for name in "ab":
        await team[name].observe(*TOPIC, "disk", confidence=0.9)
    await board.settle()
    ruling = await board.make_ruling(*TOPIC, "dns", reason="Seen in the resolver's log")
    assert await standing(board) == [("dns", "promoted", 0), ("disk", "rejected", 2)]
    topic = await board.topic(*TOPIC)
    assert (topic.ruling, topic.contested) == (ruling, False)

    await team["c"].observe(*TOPIC, "disk", confidence=0.9)
    topic = await team["c"].topic(*TOPIC)
    assert (topic.promoted[0].value, topic.contested, topic.ruling.challenges) == ("dns", True, 1)
    assert "1 later observation goes against it" in topic.why

    await board.withdraw_ruling(*TOPIC)
    assert await standing(board) == [("disk", "promoted", 3)]
    assert (await board.topic(*TOPIC, at=ruling.seq)).ruling == ruling
    seen = [(e.type, e.value) for e in await events_of(board, "ruling.*", "finding.*")]
    assert seen[-7:] == [
        ("ruling.made", "dns"),
        ("finding.demoted", "disk"),
        ("finding.promoted", "dns"),
        ("ruling.challenged", "dns"),
        ("ruling.withdrawn", "dns"),
        ("finding.demoted", "dns"),
        ("finding.promoted", "disk"),
    ]
    with pytest.raises(NotFound, match="No ruling"):
        await board.withdraw_ruling(*TOPIC)


async def test_rulings_teach_whom_to_trust_against_the_majority(board):
    said = {"a": "wrong", "b": "wrong", "expert": "right"}
    await import_rows(board, [(s, f"t{t}", f"{v}-{t}") for t in range(12) for s, v in said.items()])
    for t in range(11):
        await board.make_ruling(f"t{t}", "cause", f"right-{t}", reason="Checked")
    assert (await standing(board, "t11"))[0][0] == "right-11"


async def test_of_two_rulings_on_one_version_one_is_refused(server, board, team):
    await team["a"].observe(*TOPIC, "dns")
    stale = (await team["a"].topic(*TOPIC)).version
    await team["b"].observe(*TOPIC, "disk")
    with pytest.raises(VersionMismatch):
        await board.make_ruling(*TOPIC, "dns", reason="r", if_version=stale)
    version, made = (await team["b"].topic(*TOPIC)).version, []

    async def rule(value):
        try:
            made.append(await board.make_ruling(*TOPIC, value, reason="r", if_version=version))
        except VersionMismatch:
            made.append(None)

    async with anyio.create_task_group() as tasks:
        tasks.start_soon(rule, "dns")
        tasks.start_soon(rule, "disk")
    assert made.count(None) == 1


async def test_a_ruling_or_its_withdrawal_can_be_sent_twice(board):
    topic = {"subject": "checkout", "attribute": "cause"}
    rule = MakeRuling.of(**topic, value=1, reason="r", if_version=0, idempotency_key="rule")
    assert await board._call(rule) == await board._call(rule)
    for _ in range(2):
        await board._call(WithdrawRuling.of(**topic, idempotency_key="withdraw"))
    assert [e.type for e in await events_of(board, "ruling.*")] == [
        "ruling.made",
        "ruling.withdrawn",
    ]


async def test_an_agent_may_not_rule_merge_or_set_a_policy(team):
    agent = team["a"]
    for call in (
        agent.make_ruling(*TOPIC, "dns", reason="mine"),
        agent.merge(*TOPIC, ["a"], into="b"),
        agent.set_policy("cause", min_voices=1),
    ):
        with pytest.raises(Forbidden):
            await call


async def test_two_wordings_are_similar_and_one_finding_once_merged(board, team):
    first, second = "DNS lookups time out", "the DNS lookup timed out"
    await team["a"].observe(*TOPIC, first, confidence=0.8)
    await team["b"].observe(*TOPIC, second, confidence=0.8)
    assert (await team["b"].topic(*TOPIC)).similar == [[first, second]]
    merged = await board.merge(*TOPIC, [first, second], into="dns")
    assert [(f.value, f.voices, len(f.observations)) for f in merged.promoted] == [("dns", 2, 2)]
    assert sorted(merged.merges[0].values) == [first, second]
    await team["c"].observe(*TOPIC, second.upper())
    assert await standing(board) == [("dns", "promoted", 3)]
    parted = await board.unmerge(*TOPIC)
    assert ([f.voices for f in parted.findings], parted.merges) == ([2, 1], [])
    with pytest.raises(NotFound, match="not merged"):
        await board.unmerge(*TOPIC)
