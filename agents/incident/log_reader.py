"""Blames the part that checkout's errors name most. Quick, and it sees only one hop."""

from collections import Counter

import anyio
from shop_client import PARTS, Shop

from blackboard import Agent, Task

log_reader = Agent("log-reader")


@log_reader.on("observation.added", attribute="status", value="failing")
async def read_log(task: Task) -> None:
    log = Shop().log
    recent = (await anyio.Path(log).read_text()).splitlines()[-40:]
    errors = [line.partition(" ERROR ")[2] for line in recent if " ERROR " in line]
    named = Counter(part for error in errors for part in PARTS if part in error)
    if not named:
        return
    [(suspect, times)] = named.most_common(1)
    example = next(error for error in reversed(errors) if suspect in error)
    await task.board.observe(
        task.event.subject,
        "root_cause",
        suspect,
        confidence=0.8 * times / len(errors),
        note=f'{times} of the last {len(errors)} errors name it: "{example}".',
        evidence=[log.name],
        origin=log.name,
    )
