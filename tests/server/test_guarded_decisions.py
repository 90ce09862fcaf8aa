"""A decision that says what its maker saw is refused once that has changed."""

import pytest

from blackboard import VersionMismatch
from blackboard.model.operations.aliases import RemoveAlias
from blackboard.model.operations.labels import AddLabel, RemoveLabel
from blackboard.model.operations.rulings import MergeValues, RuleOut, UnmergeValues
from blackboard.model.operations.runs.control import CancelRun, PauseRun, ResumeRun
from tests.waits import listed

TOPIC = {"subject": "checkout", "attribute": "cause"}


async def is_refused(board, request):
    with pytest.raises(VersionMismatch):
        await board._call(request)


async def test_merges_and_rulings_against_need_the_topics_version(board, team):
    for source, value in zip("abc", ["disk", "disk full", "dns"], strict=True):
        await team[source].observe(**TOPIC, value=value)
    seen = (await team["c"].topic(**TOPIC)).version
    merge = {"values": ["disk"], "into": "disk full", "if_version": seen}
    await board._call(MergeValues(**TOPIC, **merge))
    await is_refused(board, MergeValues(**TOPIC, **merge | {"values": ["dns"]}))
    await is_refused(board, UnmergeValues(**TOPIC, if_version=seen))
    await is_refused(board, RuleOut(**TOPIC, value="dns", reason="No", if_version=seen))
    topic = await board.topic(**TOPIC)
    assert ([each.voices for each in topic.findings], topic.rulings) == ([2, 1], [])


async def test_a_colleagues_label_is_neither_replaced_nor_removed(board):
    await board.observe(**TOPIC, value="disk")
    first = await board._call(AddLabel(**TOPIC, value="disk", if_label=0))
    await is_refused(board, AddLabel(**TOPIC, value="dns", if_label=0))
    second = await board.label(**TOPIC, value="deploy")
    await is_refused(board, RemoveLabel(**TOPIC, if_label=first.seq))
    await board._call(RemoveLabel(**TOPIC, if_label=second.seq))
    assert (await board.topic(**TOPIC)).label is None


async def test_a_run_whose_state_has_changed_is_left_as_it_is(board, team):
    async with team["a"].run("leads"):
        await board._call(PauseRun(run="leads", if_state="waiting"))
        await is_refused(board, CancelRun(run="leads", if_state="running"))
        await board._call(ResumeRun(run="leads", if_state="paused"))
        await is_refused(board, ResumeRun(run="leads", if_state="paused"))
        assert [run.state for run in await listed(board.runs())] == ["running"]


async def test_an_alias_that_now_leads_elsewhere_stays(board):
    await board.alias(subject="till", into="payments")
    await is_refused(board, RemoveAlias(subject="till", if_into="checkout"))
    assert [alias.into for alias in await listed(board.aliases())] == ["payments"]
