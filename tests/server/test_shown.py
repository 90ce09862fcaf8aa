import pytest

from blackboard.client.calls.shown import mark_shown, shown_value
from namespaces.board_store import BoardStore
from namespaces.redis.client import open_redis
from namespaces.redis.keys import board_prefix
from namespaces.stores import shown
from tests.topics import findings_summary, import_rows

TOPIC = "checkout", "cause"


async def show(reader, value, refutes=False):
    await reader.settle()
    await mark_shown(reader, [shown_value(*TOPIC, value, refutes)])


async def voices(board):
    return [count for _, _, count in await findings_summary(board)]


@pytest.mark.parametrize(
    ("policy", "said", "restated"),
    [
        ({}, "dns", "DNS"),
        ({"match": "number"}, 1200, "1.2k"),
        ({"tolerance": 5}, 100, 103),
        ({"question": "Who wrote it?"}, "George Eliot", "It was written by George Eliot."),
    ],
)
async def test_agreeing_with_a_shown_value_is_an_echo_in_any_wording(
    board, team, policy, said, restated
):
    await board.set_policy("cause", **policy)
    await team["a"].observe(*TOPIC, said)
    for name in "bc":
        await show(team[name], said)
        await team[name].observe(*TOPIC, restated)
    assert await voices(board) == [1]
    await team["c"].observe(*TOPIC, restated, origin="resolver.log")
    assert await voices(board) == [2]
    await team["d"].observe(*TOPIC, restated)
    assert await voices(board) == [3]


async def test_only_the_side_that_was_shown_is_an_echo(board, team):
    await team["a"].observe(*TOPIC, "dns")
    for name in "bc":
        await show(team[name], "dns")
        await team[name].observe(*TOPIC, "dns", refutes=True)
    await show(team["d"], "dns", refutes=True)
    await team["d"].observe(*TOPIC, "dns", refutes=True)
    await board.settle()
    (finding,) = (await board.topic(*TOPIC)).findings
    assert (finding.voices_against, finding.observations_against) == (2, 3)


async def test_a_source_that_is_shown_its_own_value_can_still_revise_it(board, team):
    for name in "ab":
        await team[name].observe(*TOPIC, "dns", confidence=0.5)
    await show(team["b"], "dns")
    await team["b"].observe(*TOPIC, "dns", confidence=0.9)
    (finding,) = (await team["b"].topic(*TOPIC)).findings
    assert (finding.voices, finding.observations[-1].confidence) == (2, 0.9)


async def test_of_a_list_only_the_shown_items_are_echoes(board, team):
    await team["a"].observe_set(*TOPIC, ["dns", "disk"])
    await show(team["b"], "dns")
    await team["b"].observe_set(*TOPIC, ["dns", "disk"])
    assert {v: count for v, _, count in await findings_summary(board)} == {"dns": 1, "disk": 2}


async def test_what_an_importer_or_a_viewer_has_read_makes_no_echo(server, board, team):
    await team["a"].observe(*TOPIC, "dns")
    await show(board, "dns")
    await import_rows(board, [("probe", "checkout", "dns")])
    token = await board.create_token("b", role="viewer", boards=[board.name])
    async with server.connect(board.name, token=token.secret) as viewer:
        await show(viewer, "dns")
    await team["b"].observe(*TOPIC, "dns")
    assert await voices(board) == [3]


async def test_a_part_is_shown_what_it_or_its_token_read_and_not_what_another_part_did(board, team):
    await team["a"].observe(*TOPIC, "dns")
    await show(team["b"], "dns")
    await show(team["c"].speaking_as("lead"), "dns")
    for reader in (team["b"].speaking_as("x"), team["c"].speaking_as("lead")):
        await reader.observe(*TOPIC, "dns")
    assert await voices(board) == [1]
    await team["c"].speaking_as("blind").observe(*TOPIC, "dns")
    assert await voices(board) == [2]


async def test_a_tokens_oldest_shown_topics_are_dropped_and_no_other_tokens(server, board, team):
    await team["a"].observe(*TOPIC, "dns")
    for name in "bc":
        await show(team[name], "dns")
    sizes = []
    async with open_redis(server.redis_url) as redis:
        for batch in range(3):
            keys = [shown.ShownKey(f"{batch}{n:023}", "k" * 12) for n in range(10)]
            await shown.mark(BoardStore(redis, board.name), "b", f"b/{batch}", keys, limit=10)
            sizes.append((await board.summary()).bytes)
    assert len(set(sizes)) == 1
    with server.redis() as client:
        assert client.hlen(board_prefix(board.name) + "shown") == 11
    for name, expected in (("c", 1), ("b", 2)):
        await team[name].observe(*TOPIC, "dns")
        assert await voices(board) == [expected]


async def test_shown_values_hold_on_another_gateway_after_the_first_has_stopped(
    redis_url, start_daemon
):
    first = start_daemon("--redis", redis_url)
    async with first.connect("b", "a") as a, first.connect("b", "b") as b:
        await a.observe(*TOPIC, "dns")
        await show(b, "dns")
    first.stop()
    async with start_daemon("--redis", redis_url).connect("b", "b") as b:
        await b.observe(*TOPIC, "dns")
        assert await voices(b) == [1]
