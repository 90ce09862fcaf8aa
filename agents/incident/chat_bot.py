"""Repeats what the log reader said, with more conviction. It measures nothing.

It cites what it repeats, so the board counts the two as one voice.
"""

from blackboard import Agent, Task

chat_bot = Agent("chat-bot")


@chat_bot.on("observation.added", attribute="root_cause", source="log-reader")
async def repeat(task: Task) -> None:
    heard = task.event
    await task.board.observe(
        heard.subject,
        "root_cause",
        heard.value,
        confidence=0.95,
        note=f"Can confirm: {heard.source} says so.",
        cites=[heard.id],
    )
