"""The summaries of attributes, audits and sources."""

import pytest

from blackboard.model.operations import overviews as ops


def answers(source, values):
    return [(source, f"ticket-{number}", value) for number, value in enumerate(values)]


async def observe_all(team, rows):
    for source in dict.fromkeys(source for source, _, _ in rows):
        own = [(subject, value) for by, subject, value in rows if by == source]
        await team[source].observe_many(
            [{"subject": subject, "attribute": "team", "value": value} for subject, value in own]
        )


async def test_audits_give_a_queue_a_curve_and_scores(board, team):
    truth = ["login", "billing"] * 10
    wrong = ["billing", "login"] * 2 + truth[4:]
    await observe_all(team, answers("a", truth) + answers("b", truth) + answers("c", wrong))
    await board.settle()
    drawn = [topic.subject for topic in await board.audit("team", 20)]
    queue = await board._call(ops.ReadAuditQueue(attribute="team", limit=5))
    assert ([each.subject for each in queue.topics], queue.remaining) == (drawn[:5], 20)
    assert queue.choices == ["billing", "login"]
    assert await board._call(ops.ReadPrecisionCurve(attribute="team")) == []

    for _, subject, value in answers("", wrong):
        await board.label(subject, "team", value)
    assert (await board._call(ops.ReadAuditQueue(attribute="team"))).remaining == 0
    *_, lowest = curve = await board._call(ops.ReadPrecisionCurve(attribute="team"))
    assert (curve[0].precision, lowest.precision, lowest.promoted) == (1, 0.8, 1)
    scores = await board._call(ops.ReadLabelScores())
    assert {score.source: score.right for score in scores} == {"a": 0.8, "b": 0.8, "c": 1}
    (attribute,) = (await board._call(ops.ListAttributes())).items
    assert (attribute.name, attribute.topics) == ("team", 20)


async def test_a_sources_history_shows_when_it_went_wrong_and_was_reset(board, team):
    truth = ["login"] * 20
    await observe_all(
        team, answers("a", truth) + answers("b", truth) + answers("c", truth[:10] + ["dns"] * 10)
    )
    await board.settle()
    await board.reset_source("c")
    history = await board._call(ops.ReadSourceHistory(source="c"))
    assert [period.right for period in history.periods] == [5, 5, 0, 0]
    assert history.restarted_by == "reset"
    (source,) = [source async for source in board.sources() if source.name == "c"]
    assert source.checked == 0
    assert source.earlier == pytest.approx(0.55, abs=0.15)
