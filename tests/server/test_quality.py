"""Audits, a certified precision, and dry runs of a policy, through a real server."""

from random import Random

import pytest

from blackboard import Agent, InvalidInput, NotFound
from tests.topics import events_of, import_rows, listed


def answers(count, accuracies, seed=0):
    random = Random(seed)
    return [
        (f"model-{source}", f"s{n}", truth(f"s{n}") if random.random() < accuracy else wrong)
        for n in range(count)
        for source, accuracy in enumerate(accuracies)
        for wrong in [random.choice([each for each in "abc" if each != truth(f"s{n}")])]
    ]


def truth(subject):
    return "abc"[int(subject[1:]) % 3]


def labels(topics, value_of=truth):
    return [
        {"subject": t.subject, "attribute": "cause", "value": value_of(t.subject)} for t in topics
    ]


async def promoted(board):
    await board.settle()
    return {f.subject: f async for f in board.findings(status="promoted")}


async def test_nothing_is_promoted_until_audits_certify_a_threshold(start_daemon):
    daemon = start_daemon()
    async with daemon.connect("quality") as board:
        await board.set_policy("cause", precision=0.8)
        await import_rows(board, answers(300, [0.85, 0.8, 0.75, 0.6]))
        assert await promoted(board) == {}
        why = (await board.topic("s0", "cause")).why
        assert "audits that certify a precision of 80%" in why
        assert "No audits so far; the next test takes 30 more" in why

        # Labels that a person chose certify nothing.
        chosen = [await board.topic(f"s{n}", "cause") for n in range(40)]
        await board.label_many(labels(chosen))
        assert await promoted(board) == {}
        sources = await listed(board.sources())
        drawn = await board.audit("cause", 100)
        assert len({each.subject for each in [*drawn, *chosen]}) == 140
        await board.label_many(labels(drawn[:10]))
        found = await board.quality("cause")
        assert (found.certified, found.threshold) == (False, None)
        assert (found.audits, found.unlabelled, found.audits_needed) == (10, 90, 20)
        assert "10 audits so far" in (await board.topic("s0", "cause")).why

        await board.label_many(labels(drawn[10:]))
        found, shown = await board.quality("cause"), await promoted(board)
        assert (found.certified, found.audits_needed) == (True, 0)
        assert found.interval[0] < found.precision <= found.interval[1]
        assert len(shown) > 100
        assert min(each.confidence for each in shown.values()) >= found.threshold
        assert (await board.topic("s0", "cause")).policy.threshold == found.threshold
        assert await listed(board.sources()) == sources, "it learned from its audits"
        preview = await board.set_policy("cause", precision=0.99, dry_run=True)
        assert (preview.promoted, len(preview.demoted)) == ([], len(shown))

    daemon.stop()
    daemon.start()
    async with daemon.connect("quality") as board:
        await import_rows(board, [(f"model-{n}", "s300", "a") for n in range(4)])
        assert "s300" in await promoted(board)
        await board.label_many(labels(drawn, lambda _: "none of these"))
        assert await promoted(board) == {}
        assert (await board.quality("cause")).precision == 0


async def test_a_dry_run_shows_what_a_lower_threshold_would_promote_and_wakes_nobody(
    board, agent_options
):
    await board.set_policy("cause", threshold=1.0)
    await import_rows(board, [(source, f"s{n}", f"v{n}") for n in range(285) for source in "ab"])
    woken, agent = [], Agent("actor", **agent_options)
    agent.on("finding.*")(lambda task: woken.append(task.event.subject))
    async with agent.running():
        await board.settle()
        before = (await board.summary()).seq
        preview = await board.set_policy("cause", threshold=0.6, dry_run=True)
        assert (preview.topics, len(preview.promoted), preview.demoted) == (285, 285, [])
        assert (await board.summary()).seq == before

        await board.set_policy("cause", threshold=0.6, wake=False)
        shown = {(each.subject, each.value) for each in (await promoted(board)).values()}
        assert shown == {(each.subject, each.value) for each in preview.promoted}
        assert {event.wake for event in await events_of(board, "finding.*")} == {False}
        await import_rows(board, [(source, "new", "v") for source in "ab"])
        await board.settle()
        assert woken == ["new"]

        await board.set_policy("cause", threshold=0.6, min_voices=3, wake=False)
        assert (await promoted(board), woken) == ({}, ["new"])
        await board.set_policy("cause", threshold=0.6, choices=["v1"])
        await board.settle()
        assert woken == ["new", "s1"]


async def test_a_precision_that_audits_cannot_certify_is_refused(board):
    for fields in ({"precision": 1.0}, {"precision": 0.9, "many": True}):
        with pytest.raises(InvalidInput, match="precision"):
            await board.set_policy("cause", **fields)
    with pytest.raises(InvalidInput, match="leave out threshold"):
        await board.set_policy("cause", precision=0.9, threshold=0.7)
    with pytest.raises(NotFound, match="cuase"):
        await board.audit("cuase", 10)
