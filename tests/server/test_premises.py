"""Conclusions fall and rise with the findings that they rest on."""

import pytest

from blackboard import Agent, InvalidInput, NotFound
from blackboard.client.calls.shown import mark_shown, sides_of
from controller.corroboration.core.weights import MAX_ONLINE_VOTES
from tests.topics import events_of, findings_summary, listed

CAUSE, FIX, OWNER = ("checkout", "cause"), ("checkout", "fix"), ("checkout", "owner")


async def agree(team, topic, value, names="ab", **fields):
    """Returns the finding."""
    for name in names:
        await team[name].observe(*topic, value, **fields)
    findings = (await team[names[-1]].topic(*topic)).findings
    return next(finding for finding in findings if finding.value == value)


@pytest.fixture
async def chain(team):
    cause = await agree(team, CAUSE, "dns")
    fix = await agree(team, FIX, "fail over", given=[cause])
    return cause, fix, await agree(team, OWNER, "network team", given=[fix.id])


async def overturn(board):
    await board.make_ruling(*CAUSE, "expired certificate", reason="I checked")


async def test_a_shared_premise_leaves_voices_apart(board, chain):
    cause, fix, _ = chain
    assert (fix.status, fix.voices, fix.given, fix.fallen) == ("promoted", 2, [cause.id], [])
    assert (await board.topic(*OWNER)).why.endswith(
        '"network team" rests on checkout fix "fail over", which rests on checkout cause "dns".'
    )


async def test_conclusions_fall_and_rise_with_their_premise(board, chain):
    before = (await board.summary()).seq
    await overturn(board)
    assert await board.get(*OWNER) is None
    assert await findings_summary(board, *FIX) == [("fail over", "outranked", 0)]
    assert (await board.topic(*OWNER)).why == (
        'Nothing is promoted: a premise of "network team" does not hold. 2 observations of '
        '"network team" do not count: they rest on checkout fix "fail over", which rests on '
        'checkout cause "dns", which is rejected.'
    )
    assert await board.get(*OWNER, at=before) == "network team"
    await board.withdraw_ruling(*CAUSE)
    assert await findings_summary(board, *OWNER) == [("network team", "promoted", 2)]
    events = [e for e in await events_of(board, "finding.*") if e.seq > before]
    assert [(e.type, e.attribute) for e in events if e.attribute != "cause"] == [
        ("finding.demoted", "fix"),
        ("finding.demoted", "owner"),
        ("finding.promoted", "fix"),
        ("finding.promoted", "owner"),
    ]


async def test_a_fallen_premise_wakes_agents_to_think_again(board, agent_options, chain):
    planner = Agent("planner", **agent_options)

    @planner.on("finding.demoted", attribute="fix")
    async def plan_again(task):
        cause = (await task.board.topic(*CAUSE)).promoted[0]
        await task.board.observe(*FIX, f"deal with the {cause.value}", given=[cause])

    async with planner.running():
        await overturn(board)
        assert await findings_summary(board, *FIX) == [
            ("deal with the expired certificate", "candidate", 1),
            ("fail over", "outranked", 0),
        ]


async def test_a_large_topic_falls_and_rises(board, server, chain):
    token = await board.create_token("crowd", independent_parts=True)
    async with server.connect(board.name, token=token.secret) as crowd:
        for number in range(MAX_ONLINE_VOTES + 10):
            if number == MAX_ONLINE_VOTES + 5:
                await overturn(board)
            await crowd.speaking_as(f"s{number}").observe("checkout", "eta", 5, given=chain[0])
    assert await findings_summary(board, "checkout", "eta") == [(5, "outranked", 0)]
    await board.withdraw_ruling(*CAUSE)
    assert await findings_summary(board, "checkout", "eta") == [
        (5, "promoted", MAX_ONLINE_VOTES + 10)
    ]


async def test_premises_still_work_after_a_restore(board, chain, tmp_path):
    await board.settle()
    await board.export(tmp_path / "board.zip")
    await board.restore(tmp_path / "board.zip", replace=True)
    with pytest.raises(InvalidInput, match="cycle"):
        await board.observe(*CAUSE, "dns", given=[chain[2]])
    await overturn(board)
    assert await findings_summary(board, *OWNER) == [("network team", "outranked", 0)]


async def test_a_late_answer_on_a_fallen_premise_is_never_promoted(board, team, chain):
    await overturn(board)
    late = await agree(team, ("checkout", "eta"), "an hour", "cde", given=chain[1])
    assert (late.status, late.voices, late.observations_for) == ("outranked", 0, 3)
    assert not [e for e in await events_of(board, "finding.*") if e.attribute == "eta"]


async def test_a_premise_that_all_its_sources_have_left_is_still_known(board, team, chain):
    await agree(team, CAUSE, "expired certificate")
    await team["c"].observe(*FIX, "flush caches", given=[chain[0]])
    await team["c"].remember("Resolvers are fragile", given=[chain[0]])
    assert 'cause "dns", which has no support left' in (await team["c"].topic(*FIX)).why


async def test_support_without_the_premise_keeps_a_finding_promoted(board, team, chain):
    await agree(team, FIX, "fail over", "cd")
    await overturn(board)
    assert await findings_summary(board, *FIX) == [("fail over", "promoted", 2)]
    assert await board.get(*OWNER) == "network team"


async def test_suspended_votes_neither_contest_nor_rule_out(board, team, chain):
    await agree(team, FIX, "renew", "cd")
    await team["e"].observe(*FIX, "renew", refutes=True, given=[chain[0]])
    await overturn(board)
    topic = await board.topic(*FIX)
    assert [(f.value, f.voices_against) for f in topic.promoted] == [("renew", 0)]
    assert not topic.contested


async def test_sources_that_read_their_own_conclusion_can_give_it_a_new_premise(board, team, chain):
    for name in "ab":
        await mark_shown(team[name], list(sides_of(chain[1])))
    await overturn(board)
    cause = (await board.topic(*CAUSE)).promoted[0]
    fix = await agree(team, FIX, "fail over", given=[cause])
    assert (fix.given, fix.voices, [v.echoes for v in fix.by_voice]) == ([cause.id], 2, [[], []])


async def test_a_premise_follows_its_finding_into_a_merge(board, team, chain):
    await team["c"].observe(*CAUSE, "name resolution")
    await board.merge(*CAUSE, ["dns"], into="name resolution")
    assert await findings_summary(board) == [("name resolution", "promoted", 3)]
    assert await board.get(*OWNER) == "network team"


async def test_sets_and_fields_rest_on_premises(board, team, chain):
    for name in "abc":
        await team[name].observe_set("checkout", "hosts", ["ns1", "ns2"], given=[chain[0]])
        await team[name].observe_fields("checkout", "plan", {"eta": 5}, given=[chain[0]])
    await board.settle()
    assert sorted(await board.get("checkout", "hosts")) == ["ns1", "ns2"]
    assert await board.get_fields("checkout", "plan") == {"eta": 5}
    await overturn(board)
    assert await board.get("checkout", "hosts") is None
    assert await board.get_fields("checkout", "plan") == {}
    assert '"dns"' in (await board.topic("checkout", "hosts")).why


async def test_suspended_answers_do_not_make_a_quorum(board, team, chain):
    await board.set_policy("eta", quorum=3)
    await overturn(board)
    await team["a"].observe("checkout", "eta", 5, given=[chain[0]])
    assert (await agree(team, ("checkout", "eta"), 5, "bc")).status == "candidate"
    await board.withdraw_ruling(*CAUSE)
    assert await board.get("checkout", "eta") == 5


async def test_votes_that_a_policy_brings_back_are_checked_too(board, team, chain):
    await agree(team, FIX, "renew")
    await overturn(board)
    await board.set_policy("fix", many=True)
    assert await board.get(*FIX) == ["renew"]


async def test_a_memory_is_recalled_only_while_its_premise_holds(board, team, chain):
    for number in range(3):
        await board.remember(f"Resolver resolver trouble {number}", key=f"{number}", given=chain[1])
    await board.remember("The resolver was replaced in May, with much else")

    async def recalled():
        return [hit.key for hit in await board.recall("resolver trouble", k=1, mode="text")]

    assert await recalled() != [None]
    await overturn(board)
    assert await recalled() == [None]
    assert "trouble" not in (await board.context(2000)).text
    assert [m.suspended for m in await listed(board.memories())] == [True, True, True, False]
    await board.withdraw_ruling(*CAUSE)
    assert await recalled() != [None]


async def test_an_id_names_one_value_across_a_ruling(board, team, chain):
    async def hit():
        return next(h for h in await board.recall("checkout cause") if h.attribute == "cause")

    first = await hit()
    assert first.id in (await board.context(2000)).citations
    await board.feedback(first.id, helpful=True)
    await overturn(board)
    ids = {finding.value: finding.id for finding in (await board.topic(*CAUSE)).findings}
    assert ids["dns"] == chain[0].id != ids["expired certificate"]
    assert (await hit()).id != first.id
    assert (await agree(team, ("checkout", "eta"), 5, given=[first])).fallen == [chain[0].id]
    with pytest.raises(NotFound):
        await board.feedback(first.id, helpful=True)


async def test_dependants_lists_what_rests_on_a_finding(board, team, chain):
    rival = await agree(team, CAUSE, "load", "c")
    await team["c"].observe("checkout", "eta", 5, given=[rival])
    rows = [
        {"subject": f"host-{n}", "attribute": "down", "value": True, "given": [chain[0]]}
        for n in range(60)
    ]
    await board.observe_many(rows)
    found = await listed(board.dependants(chain[0]))
    assert sorted(f.subject for f in found) == sorted(["checkout", *(r["subject"] for r in rows)])
    with pytest.raises(NotFound):
        await listed(board.dependants("A" * 36))


async def test_made_up_ids_and_cycles_are_refused_and_change_nothing(board, team, chain):
    cause, _, owner = chain
    other = await agree(team, ("search", "cause"), "load")
    await board.settle()
    before, fine = await board.summary(), {"subject": "s", "attribute": "a", "value": 1}
    for fields, problem in [
        ({"given": ["made-up-id"]}, r"given\[0\] is not a finding"),
        ({"given": ["A" * 36]}, "no such finding"),
        ({"given": [cause.id[:24] + "A" * 12]}, "no such finding"),
        ({"given": ["finding-" + cause.id[:24]]}, "names a topic"),
        ({"cites": ["made-up-id"]}, "not the id of an observation"),
        ({"cites": ["obs-99999"]}, "never given out"),
        ({"subject": "checkout", "attribute": "cause", "given": [cause]}, "cycle"),
        ({"subject": "checkout", "attribute": "cause", "given": [owner]}, "cycle"),
    ]:
        with pytest.raises(InvalidInput, match=problem):
            await board.observe(**fine | fields)
        with pytest.raises(InvalidInput, match=problem):
            await board.observe_many([fine, fine | fields])
    with pytest.raises(InvalidInput, match="cycle"):
        await board.observe_many(
            [
                {"subject": "search", "attribute": "cause", "value": 1, "given": [owner]},
                {"subject": "checkout", "attribute": "cause", "value": 1, "given": [other]},
            ]
        )
    with pytest.raises(InvalidInput, match="no such finding"):
        await board.remember("text", given=["A" * 36])
    assert (await board.summary()).seq == before.seq


async def test_retracting_a_link_allows_the_reverse(board, team, chain):
    for observation in chain[1].observations:
        await board.retract(observation.id)
    await board.observe(*CAUSE, "dns", given=[chain[2]])
    assert await findings_summary(board) == [("dns", "promoted", 2)]


async def test_forgetting_a_premise_demotes_its_conclusions_and_leaves_no_trace(board, team):
    premise = await agree(team, ("alice", "role"), "approver")
    await agree(team, FIX, "sign it", given=[premise])
    await board.forget(subject="alice")
    await board.settle()
    topic = await board.topic(*FIX)
    assert not topic.promoted and "no longer on the board" in topic.why
    assert "alice" not in topic.model_dump_json() and "approver" not in topic.model_dump_json()
