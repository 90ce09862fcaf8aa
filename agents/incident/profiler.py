"""On a conflict or a lead, samples the shop's threads and blames the part that they wait for."""

from collections import Counter

import anyio
from anyio.to_thread import run_sync
from shop_client import Shop, in_words

from blackboard import Agent, Task

SAMPLES = 5
WAITS_FOR = {"take_worker": "payments", "score_order": "fraud-check", "write_ledger": "database"}

profiler = Agent("profiler")


@profiler.on("conflict.opened", attribute="root_cause")
@profiler.on("observation.added", attribute="lead")
async def profile(task: Task) -> None:
    seen: Counter[str] = Counter()
    for _ in range(SAMPLES):
        await anyio.sleep(0.1)
        for stack in await run_sync(Shop().call, "admin", "stacks"):
            seen.update(WAITS_FOR.keys() & set(stack))
    if seen.total() < SAMPLES:
        return  # Threads pass through these functions all the time; few stay.
    [(function, times)] = seen.most_common(1)
    await task.board.observe(
        task.event.subject,
        "root_cause",
        f"The part causing the failures is {in_words(WAITS_FOR[function])}.",
        confidence=0.9 * times / seen.total(),
        note=f"In {SAMPLES} samples, {times} of {seen.total()} busy threads sat in {function}().",
        evidence=[dict(seen)],
        origin="stacks",
    )
