"""A policy's `quorum` and `within`, through a real server."""

from itertools import permutations

from tests.topics import events_of, findings_summary, import_rows
from tests.waits import eventually

TOPIC = ("checkout", "cause")


async def test_with_a_quorum_the_order_of_answers_makes_no_difference(board):
    await board.set_policy("cause", quorum=5, threshold=0.6)
    orders = sorted(set(permutations(["bug", "bug", "fine", "fine", "fine"])))
    rows = [
        (f"{n}/{at}", f"t{n}", v) for n, order in enumerate(orders) for at, v in enumerate(order)
    ]
    await import_rows(board, rows, confidence=0.9)
    events = await events_of(board, "finding.*", "conflict.*")
    assert [(e.type, e.value) for e in events] == [("finding.promoted", "fine")] * len(orders)


async def test_abstentions_count_towards_a_quorum_and_replicas_count_once(board, team):
    await board.set_policy("cause", quorum=3)
    for name, origin in [("a", "log"), ("b", None), ("c", "log")]:
        await team[name].observe(*TOPIC, "dns", confidence=0.9, origin=origin)
    assert await findings_summary(board) == [("dns", "candidate", 2)]
    topic = await board.topic(*TOPIC)
    assert (topic.waiting.answered, topic.waiting.until) == (2, None)
    assert topic.why.startswith("Waiting for a quorum: 2 of 3 voices so far.")
    abstention = await team["d"].abstain(*TOPIC)
    assert await team["d"].get(*TOPIC) == "dns"
    await team["d"].retract(abstention.id)
    assert await team["d"].get(*TOPIC) == "dns"


async def test_a_ruling_needs_no_quorum(board):
    await board.set_policy("cause", quorum=3)
    await board.make_ruling(*TOPIC, "dns", reason="seen")
    topic = await board.topic(*TOPIC)
    assert (topic.promoted[0].value, topic.waiting) == ("dns", None)


async def test_the_wait_ends_in_time_also_across_a_restart(start_daemon):
    daemon = start_daemon()
    async with daemon.connect("ops") as board:
        await board.set_policy("cause", quorum=5, within=3600)
        await board.set_policy("soon", quorum=5, within=1)
        for attribute in ("cause", "soon"):
            rows = [(source, "checkout", "dns") for source in "ab"]
            await import_rows(board, rows, confidence=0.9, attribute=attribute)
        await daemon.restart()
        await eventually(lambda: board.get("checkout", "soon"))
        topic = await board.topic(*TOPIC)
        first = topic.findings[0].observations[0].time
        assert (topic.promoted, (topic.waiting.until - first).total_seconds()) == ([], 3600)
        await board.set_policy("cause", quorum=5, within=0.001)
        assert await board.get(*TOPIC) == "dns"
