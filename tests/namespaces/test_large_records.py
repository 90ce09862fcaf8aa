"""Reads of large records are split into pages by size, and no record is lost."""

import httpx
import pytest

from blackboard import Agent
from namespaces.board_store import BoardStore
from namespaces.redis.client import open_redis
from namespaces.stores import log, recall
from tests.waits import listed, take

LARGE = "a few words " * 50_000


@pytest.fixture
async def store(server, board):
    async with open_redis(server.redis_url) as client:
        yield BoardStore(client, board.name)


async def test_entries_fetched_by_seq_come_a_page_at_a_time(board, store):
    seqs = [(await board.observe(f"s{n}", "a", LARGE)).seq for n in range(5)]
    pages = await listed(log.fetch(store, [*range(1000, 1300), *reversed(seqs)]))
    assert [[entry.seq for entry in page] for page in pages] == [seqs[:2], seqs[2:4], seqs[4:]]


async def remember(board, name):
    await board.remember(f"{name} {LARGE}")


async def rule(board, name):
    await board.make_ruling(name, "a", LARGE, reason="checked")


async def finish_a_run(board, name):
    async with board.run(name) as run:
        await run.finish(LARGE)


@pytest.mark.parametrize("write", [remember, rule, finish_a_run])
async def test_a_page_of_the_log_counts_the_records_that_it_points_to(board, store, write):
    for name in "abcd":
        await write(board, name)
    await board.settle()
    page = await log.read(store, 0)
    assert len(page.entries) <= page.head / 2
    events = await take(board.subscribe(after=0), page.head)
    assert [event.seq for event in events] == list(range(1, page.head + 1))


async def test_the_index_reads_changed_topics_a_page_at_a_time(board, store):
    for observation in [await board.observe(f"s{n}", "a", LARGE) for n in range(3)]:
        await board.retract(observation.id)
    first = await recall.topic_entries(store, 0, 100)
    second = await recall.topic_entries(store, first.end, 100)
    assert [[entry.seq for entry in read.entries] for read in (first, second)] == [[4, 5], [6]]


async def test_a_page_of_tasks_with_large_events_ends_early(server, board, agent_options):
    worker = Agent("worker", **agent_options)
    worker.on("observation.added")(lambda task: None)
    async with worker.running():
        await board.observe_many(
            {"subject": f"s{n}", "attribute": "a", "value": LARGE[:60_000]} for n in range(45)
        )
        await board.settle()
    async with httpx.AsyncClient(headers={"Authorization": f"Bearer {server.token}"}) as http:
        page = (await http.post(f"{server.url}/v1/boards/{board.name}/tasks")).json()
    assert len(page["items"]) < 45 and page["next"]
    for state in (None, "done"):
        ids = [task.id for task in await listed(board.tasks(state=state))]
        assert ids == [f"task-{n}" for n in range(1, 46)]
