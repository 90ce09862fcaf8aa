"""Blames the part that checkout's errors name most. It is quick, but sees only one hop.

If the team remembers that such errors came from elsewhere, it passes that on instead. It does so as
a `lead`, and not as a `root_cause`: what was true last time says where to look, and is no evidence.
"""

from collections import Counter

import anyio
from shop_client import COMPONENTS, Shop, in_words

from blackboard import Agent, Task

log_reader = Agent("log-reader")


@log_reader.on("observation.added", attribute="status", value="failing")
async def read_log(task: Task) -> None:
    log = Shop().log
    recent = (await anyio.Path(log).read_text()).splitlines()[-40:]
    errors = [line.partition(" ERROR ")[2] for line in recent if " ERROR " in line]
    named = Counter(part for error in errors for part in COMPONENTS if part in error)
    if not named:
        return
    [(suspect, times)] = named.most_common(1)
    example = next(error for error in reversed(errors) if suspect in error)
    note = f'{times} of the last {len(errors)} errors name {suspect}: "{example}".'
    for lesson in await task.board.recall(example, k=1, kind="procedural", namespace="fixer"):
        # A lesson has its run's id as its title.
        outcome = (await task.board.run_summary(lesson.title)).outcome
        if outcome and outcome["cause"] != suspect:
            await task.board.observe(
                task.event.subject,
                "lead",
                outcome["cause"],
                note=note,
                evidence=[lesson.text],
                cites=[lesson.id],
            )
            return
    await task.board.observe(
        task.event.subject,
        "root_cause",
        f"Probably {in_words(suspect)}.",
        confidence=0.8 * times / len(errors),
        note=note,
        evidence=[log.name],
        origin=log.name,
    )
