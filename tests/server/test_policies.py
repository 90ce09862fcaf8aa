"""Policies, through a real server."""

import pytest

from blackboard import InvalidInput, NotFound, SetupError
from blackboard.model.settings import Settings
from tests.topics import events_of, findings_summary, import_rows, listed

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
    [
        *({"treshold": 0.5}, {"threshold": 90}, {"min_voices": 0}, {"choices": []}),
        *({"half_life": -1}, {"match": "fuzzy"}, {"match": {}}, {"match": 2}, {"match": ["text"]}),
        *({"tolerance": "1"}, {"tolerance": "100%"}, {"tolerance": -1}, {"tolerance": True}),
        *({"tolerance": 1, "match": "text"}, {"question": " "}, {"quorum": 0}, {"within": 0}),
        *({"judges": [""]}, {"schema": 3}),
    ],
)
async def test_a_bad_policy_is_refused_by_its_field(board, fields):
    with pytest.raises(InvalidInput, match=next(iter(fields))):
        await board.set_policy("cause", **fields)
    assert await listed(board.policies()) == []


async def test_a_bad_rule_of_an_object_is_refused_by_the_objects_field(board):
    with pytest.raises(InvalidInput, match=r'match has a bad rule for the field "at\.line"'):
        await board.set_policy("issue", match={"kind": "text", "at": {"line": -2}})


async def test_every_field_of_a_policy_is_read_back(board):
    fields = {"match": {"kind": "text", "line": 2, "cost": "1%"}, "abstain": ["unknown", None]}
    fields |= {"question": "What ails {subject}?", "quorum": 3, "within": 60, "judges": ["j"]}
    fields |= {"schema": {"type": "object"}}
    await board.set_policy("issue", **fields)
    (policy,) = await listed(board.policies())
    assert {name: getattr(policy, name) for name in fields} == fields


def test_a_policy_that_uses_no_later_field_is_stored_as_format_1_stored_it():
    (policy,) = Settings.parse({"policies": {"c*": {"tolerance": 1}}}).policies.listed()
    assert policy.stored_json() == (
        '{"attribute":"c*","many":false,"tolerance":1.0,"choices":null,"half_life":null,'
        '"threshold":0.9,"min_voices":2,"requires":[],"ask":0}'
    )


async def test_the_config_file_sets_policies_that_a_board_can_replace(start_daemon):
    daemon = start_daemon(config='[policies."c*"]\nmany = true\nmin_voices = 1\nthreshold = 0.5')
    async with daemon.connect("ops") as board:
        await import_rows(board, [("a", "checkout", "db"), ("a", "checkout", "cache")])
        assert await board.get(*TOPIC) == ["db", "cache"]
        assert (await board.topic(*TOPIC)).policy == (await listed(board.policies()))[0]
        await board.set_policy("c*")
        assert await findings_summary(board) == [("cache", "candidate", 1)]
        await board.remove_policy("c*")
        assert await board.get(*TOPIC) == ["db", "cache"]
        daemon.folder.with_suffix(".toml").write_text("")
        await daemon.restart()
        await board.observe("other", "topic", 1)
        assert await findings_summary(board) == [("cache", "candidate", 1)]


def test_a_bad_policy_in_the_config_file_is_named():
    assert Settings().policies.listed() == []
    with pytest.raises(SetupError, match=r"status\.half_lif"):
        Settings.parse({"policies": {"status": {"half_lif": 60}}})
