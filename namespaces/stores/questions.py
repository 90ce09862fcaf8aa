"""Judges' verdicts: `verdicts` maps `<attribute id><value key><value key>` to 1 or 0."""

from collections.abc import Sequence

from blackboard.model.values import attribute_id
from namespaces.board_store import BoardStore
from namespaces.redis.scripts import Script
from namespaces.stores.writes import WriteHeader, encoded

_SAVE_VERDICT = Script("questions/save_verdict")


def _pair(attribute: str, first: str, second: str) -> str:
    return attribute_id(attribute) + min(first, second) + max(first, second)


async def save_verdict(
    board: BoardStore, header: WriteHeader, attribute: str, first: str, second: str, same: bool
) -> None:
    await board.run(_SAVE_VERDICT, encoded(header), _pair(attribute, first, second), int(same))


async def verdicts(
    board: BoardStore, attribute: str, key: str, others: Sequence[str]
) -> list[bool | None]:
    pairs = [_pair(attribute, key, other) for other in others]
    found = await board.read("HMGET", "verdicts", *pairs) if pairs else []
    return [None if verdict is None else verdict == b"1" for verdict in found]
