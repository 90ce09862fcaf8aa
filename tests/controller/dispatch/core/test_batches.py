"""A batch is bounded by its bytes as well as by its count."""

from blackboard import Agent
from blackboard.model.triggers import Trigger
from controller.dispatch.core.batches import MAX_BATCH_BYTES, BatchBuffer
from controller.dispatch.core.chains import Lineage
from controller.dispatch.core.tasks import EventRef


def batches(topics, size, **options):
    trigger = Trigger.of(handler="h", conditions=[{"type": "observation.added"}], **options)
    buffer, complete = BatchBuffer(), []
    for seq, topic in enumerate(topics, 1):
        event = EventRef(seq, 0, "s", topic, seq, "", False, size, Lineage(seq, f"c{seq}"))
        complete += buffer.add(trigger, event)
        if seq % 2:
            buffer = BatchBuffer(buffer.encode())
    return [[event.seq for event in batch] for batch in complete]


def test_a_batch_counts_its_bytes_across_turns():
    assert batches("abcdefghi", MAX_BATCH_BYTES // 4, batch=100) == [[1, 2, 3, 4], [5, 6, 7, 8]]


def test_an_event_that_was_replaced_takes_no_room():
    assert batches("aaaaabcd", MAX_BATCH_BYTES // 4, within=60, latest_only=True) == [[5, 6, 7, 8]]


async def test_a_batch_of_large_events_is_sent_early_and_loses_none(board, agent_options):
    worker, seen = Agent("worker", **agent_options), {"observation.added": [], "memory.added": []}
    for kind in seen:
        worker.on(kind, batch=1000)(
            lambda task: seen[task.event.type].append([event.seq for event in task.events])
        )
    async with worker.running():
        large = "a few words " * 75_000
        observed = [(await board.observe(f"s{n}", "a", n, note=large)).seq for n in range(10)]
        remembered = [(await board.remember(f"{n} {large}")).seq for n in range(5)]
        await board.settle()
    assert seen == {"observation.added": [observed[:5], observed[5:]], "memory.added": [remembered]}
