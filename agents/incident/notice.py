"""Two agents with a bug between them: each wakes the other, and no draft can satisfy both rules.

With models behind them, they would spend money until somebody noticed. The loop breaker stops them.
"""

from blackboard import Agent, Task

MAX_CHARS = 40

writer = Agent("writer")
editor = Agent("editor")


@writer.on("finding.promoted", attribute="root_cause")
@writer.on("observation.added", attribute="review")
async def write(task: Task) -> None:
    cause = await task.board.get(task.event.subject, "root_cause")
    draft = "Checkout is down. We are on it."
    if task.event.value != "make it shorter":
        draft = f"Checkout is down because of our {cause}. We are on it."
    await task.board.observe(task.event.subject, "notice", draft)


@editor.on("observation.added", attribute="notice")
async def edit(task: Task) -> None:
    draft = task.event.value
    if len(draft) > MAX_CHARS:
        await task.board.observe(task.event.subject, "review", "make it shorter")
    elif "because" not in draft:
        await task.board.observe(task.event.subject, "review", "say why")
