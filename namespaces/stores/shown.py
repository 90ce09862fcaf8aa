"""The values that each source has been shown. `lua/lib/shown.lua` describes the keys."""

from collections.abc import Iterable
from typing import NamedTuple

from pydantic_core import to_json

from namespaces.board_store import BoardStore
from namespaces.redis.scripts import Script

_MARK = Script("observations/mark_shown")
_TOPICS_PER_SCRIPT = 200
_MAX_KEYS = 256
"""Values of one topic that are kept for one source: the last shown."""

MAX_TOPICS = 20_000
"""Topics that are kept for one token, with its parts: the last shown."""


class ShownKey(NamedTuple):
    topic: str
    key: str
    """The key of a wording, or a finding's id within its topic."""
    refutes: bool = False


async def mark(
    board: BoardStore, owner: str, source: str, keys: Iterable[ShownKey], limit: int = MAX_TOPICS
) -> None:
    """`source` is the token's name `owner`, or one of its parts."""
    by_side: dict[tuple[str, bool], list[str]] = {}
    for topic, key, refutes in dict.fromkeys(keys):
        by_side.setdefault((topic, refutes), []).append(key)
    rows = [(*side, own[:_MAX_KEYS]) for side, own in by_side.items()]
    for start in range(0, len(rows), _TOPICS_PER_SCRIPT):
        some = to_json(rows[start : start + _TOPICS_PER_SCRIPT])
        await board.run(_MARK, owner, source, some, _MAX_KEYS, limit)
