"""Labels and evaluations, through a real server."""

import pytest

from blackboard import Forbidden, InvalidInput, NotFound
from blackboard.model.quality import Evaluation
from tests.topics import events_of, import_rows, listed

TOPIC = ("checkout", "cause")


def truths(numbers, value="right"):
    return [{"subject": f"s{n}", "attribute": "cause", "value": value} for n in numbers]


async def test_a_label_is_in_the_history_and_does_not_set_the_value(board, team):
    for name in "ab":
        await team[name].observe(*TOPIC, "disk", confidence=0.9)
    with pytest.raises(Forbidden):
        await team["a"].label(*TOPIC, "dns")
    await board.settle()
    label = await board.label(*TOPIC, "dns")
    assert await board.label(*TOPIC, "dns") == label
    topic = await board.topic(*TOPIC)
    assert (topic.label, [each.value for each in topic.findings]) == (label, ["disk"])
    assert 'operator labelled it "dns"' in topic.why

    await board.unlabel(*TOPIC)
    with pytest.raises(NotFound):
        await board.unlabel(*TOPIC)
    assert (await board.topic(*TOPIC)).label is None
    assert (await board.topic(*TOPIC, at=label.seq)).label == label
    assert [(e.type, e.subject, e.value, e.by) for e in await events_of(board, "label.*")] == [
        ("label.added", "checkout", "dns", "operator"),
        ("label.removed", "checkout", None, "operator"),
    ]


async def test_labels_teach_which_source_is_right_on_other_topics(board):
    rows = [(f"s{n}", n % 2 == 0) for n in range(60)]
    await import_rows(
        board,
        [
            (source, subject, "right" if is_easy or source == "expert" else f"trap {subject}")
            for subject, is_easy in rows
            for source in ("expert", "novice-1", "novice-2")
        ],
    )
    await board.settle()
    assert (await board.evaluate(truths(range(30, 60)))).right == 0.5
    await board.label_many(truths(range(30)))
    await board.settle()
    after = await board.evaluate(truths(range(30, 60)))
    assert (after.right, after.majority, after.best_source, after.labelled) == (1, 0.5, 1, 0)
    assert after.by_source[0].source == "expert"

    wrong = await listed(board.answers_of("novice-1", wrong=True))
    assert [each.subject for each in wrong] == [f"s{n}" for n in range(1, 60, 2)]
    assert [(a.value, a.board_value, a.label) for a in (wrong[0], wrong[-1])] == [
        ("trap s1", "right", "right"),
        ("trap s59", "right", None),
    ]
    assert len(await listed(board.answers_of("novice-1"))) == 60

    parts = [await board.evaluate(truths(some)) for some in (range(7), range(7, 62))]
    whole, combined = await board.evaluate(truths(range(62))), Evaluation.combined(parts)
    assert (whole.unanswered, whole.labelled, whole.right) == (2, 30, 60 / 62)
    assert combined.by_source == whole.by_source
    shares = {"right", "promoted", "promotions_right", "majority", "best_source", "labelled"}
    assert combined.model_dump(include=shares) == pytest.approx(whole.model_dump(include=shares))

    for row in truths(range(30)):
        await board.unlabel(row["subject"], "cause")
    await board.settle()
    assert (await board.evaluate(truths(range(30, 60)))).right == 0.5


@pytest.mark.parametrize(
    ("policy", "observed", "label"),
    [
        ({"match": "number"}, "1,200.00", 1200),
        ({"question": "Where is {subject}?"}, "It is in Paris.", "Paris"),
        ({"tolerance": 0.5}, 10.0, 10.4),
        ({"choices": [True, False]}, True, "yes"),
        ({}, 7, "7"),
    ],
)
async def test_a_right_value_follows_the_match_rule(board, team, policy, observed, label):
    await board.set_policy("cause", **policy)
    await team["a"].observe(*TOPIC, observed)
    await board.settle()
    row = {"subject": "checkout", "attribute": "cause"}
    assert (await board.evaluate([row | {"value": label}])).right == 1
    assert (await board.evaluate([row | {"value": 99}])).right == 0
    await board.label(*TOPIC, label)
    assert [each.wrong async for each in board.answers_of("a")] == [False]


async def test_one_bad_row_in_any_batch_stores_no_label(board, monkeypatch):
    monkeypatch.setattr("blackboard.client.calls.labels._MAX_BATCH_SIZE", 2)
    await import_rows(board, [("a", f"s{n}", "right") for n in range(5)])
    await board.observe_set("s0", "owners", ["ann"])
    await board.set_policy("cause", choices=["right", "wrong"])
    for bad, message in [
        (truths([9])[0], 'Nobody has observed "cause" of "s9"'),
        ({"subject": "cafe\u0301/1", "value": "right"}, "Unicode NFD"),
        (truths([0], "wrong")[0], "two values"),
        (truths([4], "rihgt")[0], "not among the policy's choices"),
        (truths([4], " ")[0], "must not be empty"),
        ({"subject": "s0", "attribute": "owners", "value": "ann"}, "no single right value"),
    ]:
        with pytest.raises(InvalidInput, match=message) as raised:
            await board.label_many([*truths([0, 0, 1, 2, 3]), bad])
        assert raised.value.details["index"] == 5
    assert await events_of(board, "label.*") == []


async def test_labels_are_restored_and_forgotten(server, board, tmp_path):
    await import_rows(board, [(s, f"s{n}", "right") for s in "ab" for n in range(3)])
    await board.label("s0", "cause", "an earlier label")
    await board.label("s0", "cause", "Ann Lee")
    await board.label("s1", "cause", "right")
    (drawn,) = await board.audit("cause", 5)
    await board.export(tmp_path / "export")
    async with server.connect(f"{board.name}-copy") as copy:
        await copy.restore(tmp_path / "export")
        assert (await copy.topic("s0", "cause")).label.value == "Ann Lee"
        assert (await copy.quality("cause")).unlabelled == 1
        await copy.delete()

    await board.forget(subject=drawn.subject, mentions=False)
    await board.forget(subject="Ann Lee")
    await board.settle()
    assert (await board.topic("s0", "cause")).label is None
    assert (await board.quality("cause")).unlabelled == 0
    assert [e.value for e in await events_of(board, "label.*") if not e.erased] == ["right"]
