"""How questions ended: `ask_endings` maps a topic's id to the `AskEnding` of its last `ask`."""

from pydantic_core import from_json

from blackboard.model.topics.ask_endings import AskEnding
from namespaces.board_store import BoardStore


async def last_ending(board: BoardStore, topic: str) -> AskEnding | None:
    stored = await board.read("HGET", "ask_endings", topic)
    return AskEnding(*from_json(stored)) if stored else None
