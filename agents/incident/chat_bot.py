"""Repeats what the log reader said, with higher confidence. It measures nothing.

It cites what it repeats, so the board counts the two as one voice.
"""

from blackboard import Agent, Task

chat_bot = Agent("chat-bot")


@chat_bot.on("observation.added", attribute="root_cause", source="log-reader")
async def repeat(task: Task) -> None:
    original = task.event
    await task.board.observe(
        original.subject,
        "root_cause",
        original.value,
        confidence=0.95,
        note=f"Can confirm: {original.source} says so.",
        cites=[original.id],
    )
