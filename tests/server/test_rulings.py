"""Rulings and merges, through a real server."""

import anyio
import pytest

from blackboard import Forbidden, NotFound, VersionMismatch
from blackboard.model.operations.rulings import MakeRuling, WithdrawRuling
from tests.topics import events_of, findings_summary, import_rows

TOPIC = ("checkout", "cause")


async def test_a_ruling_holds_against_later_evidence_until_it_is_withdrawn(board, team):
    for name in "ab":
        await team[name].observe(*TOPIC, "disk", confidence=0.9)
    await board.settle()
    ruling = await board.make_ruling(*TOPIC, "dns", reason="Seen in the resolver's log")
    assert await findings_summary(board) == [("dns", "promoted", 0), ("disk", "rejected", 2)]
    topic = await board.topic(*TOPIC)
    assert (topic.ruling, topic.contested) == (ruling, False)

    await team["c"].observe(*TOPIC, "disk", confidence=0.9)
    topic = await team["c"].topic(*TOPIC)
    assert (topic.promoted[0].value, topic.contested, topic.ruling.challenges) == ("dns", True, 1)
    assert "1 later observation goes against it" in topic.why

    await board.withdraw_ruling(*TOPIC)
    assert await findings_summary(board) == [("disk", "promoted", 3)]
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


async def test_rulings_update_reliability_against_the_majority(board):
    answers = {"a": "wrong", "b": "wrong", "expert": "right"}
    await import_rows(
        board, [(s, f"t{t}", f"{v}-{t}") for t in range(12) for s, v in answers.items()]
    )
    for t in range(11):
        await board.make_ruling(f"t{t}", "cause", f"right-{t}", reason="Checked")
    assert (await findings_summary(board, "t11"))[0][0] == "right-11"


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
    assert await findings_summary(board) == [("dns", "promoted", 3)]
    unmerged = await board.unmerge(*TOPIC)
    assert ([f.voices for f in unmerged.findings], unmerged.merges) == ([2, 1], [])
    with pytest.raises(NotFound, match="not merged"):
        await board.unmerge(*TOPIC)


async def test_a_value_that_is_ruled_out_leaves_the_others_to_compete(board, team):
    for name, value in zip("abcd", ["disk", "disk", "dns", "dns"], strict=True):
        await team[name].observe(*TOPIC, value, confidence=0.9)
    await board.settle()
    ruling = await board.rule_out(*TOPIC, "disk", reason="Half empty")
    assert await findings_summary(board) == [("dns", "promoted", 2), ("disk", "rejected", 2)]
    topic = await board.topic(*TOPIC)
    assert (topic.ruling, topic.rulings, topic.contested) == (None, [ruling], False)
    with pytest.raises(Forbidden):
        await team["a"].rule_out(*TOPIC, "dns", reason="No")

    await board.make_ruling(*TOPIC, "disk", reason="Full after all")
    assert await board.get(*TOPIC) == "disk"
    await board.withdraw_ruling(*TOPIC)
    topic = await board.topic(*TOPIC)
    assert (topic.rulings, topic.contested) == ([], True)


async def test_a_repeat_is_no_change_and_no_challenge(board, team):
    await team["a"].observe(*TOPIC, "disk", confidence=0.8)
    seen = (await team["a"].topic(*TOPIC)).version
    await team["a"].observe(*TOPIC, "disk", confidence=0.8)
    await board.make_ruling(*TOPIC, "dns", reason="Seen", if_version=seen)
    await team["a"].observe(*TOPIC, "disk", confidence=0.8)
    assert not (await team["a"].topic(*TOPIC)).contested
    await team["b"].observe(*TOPIC, "disk", confidence=0.8)
    assert (await team["b"].topic(*TOPIC)).ruling.challenges == 1
