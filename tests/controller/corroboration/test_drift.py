from blackboard.model.operations.overviews import ReadSourceHistory
from tests.controller.corroboration.core.weights.crowds import crowd
from tests.topics import events_of, import_rows

TEAM = {"best": 0.97, "b": 0.88, "c": 0.85, "d": 0.8, "e": 0.75}


async def test_a_source_that_breaks_loses_its_rating_and_an_event_says_so(board):
    topics = crowd(TEAM, topics=200) + crowd(TEAM | {"best": 0.15}, topics=40, seed=1)
    rows = [(v.source, f"t{n}", v.value) for n, (_, votes, _) in enumerate(topics) for v in votes]
    ranks = []
    for part in (rows[:1000], rows[1000:]):
        await import_rows(board, part)
        await board.settle()
        ranks.append(sorted([(s.reliability, s.name) async for s in board.sources()]))
    assert ranks[0][-1][1] == ranks[1][0][1] == "best"
    [event] = await events_of(board, "source.drifted")
    assert event.source == "best"
    assert event.before > 0.9 > 0.3 > event.after
    history = await board._call(ReadSourceHistory(source="best"))
    first, *_, last = (period.right / period.answers for period in history.periods)
    assert (history.restarted_by, first > 0.8, last < 0.4) == ("drift", True, True)
