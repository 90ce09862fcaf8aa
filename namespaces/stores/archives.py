"""A board's snapshot: what an export reads while writes go on, and what a restore fills."""

from collections.abc import Sequence
from itertools import chain
from typing import Any

from pydantic_core import to_json

from blackboard.model.errors import InvalidInput
from blackboard.model.operations.archives import HeldWork, Part, Snapshot
from namespaces.board_store import PAGE_BYTES, BoardStore
from namespaces.redis.keys import FORMAT
from namespaces.redis.scripts import Script, board_keys
from namespaces.stores.replies import pairs
from namespaces.stores.writes import WriteHeader, encoded

_CREATE = Script("archives/create_snapshot")
_RENEW = Script("archives/renew_snapshot")
_DROP = Script("archives/drop_snapshot")
_BEGIN_RESTORE = Script("archives/begin_restore")
_ADD_ROWS = Script("archives/add_rows")
_KEEP_PAGE = Script("archives/keep_page")
_FINISH_RESTORE = Script("archives/finish_restore")

_MIN_ROWS, _MAX_ROWS = 8, 2048

Row = tuple[bytes, bytes]


def _parts() -> list[str]:
    """The names of the keys to archive. Stored replies matter only to live connections."""
    return sorted(board_keys() - {"replies", "old_replies"})


def _checked_part(part: str) -> str:
    if part not in _parts():
        raise InvalidInput(f'A board has no part "{part}". Upgrade the server.', field="part")
    return part


async def _run_with_all_keys(
    board: BoardStore, script: Script, *arguments: str | bytes | int
) -> Any:
    keys = [store.key(part) for store in (board, board.snapshot()) for part in _parts()]
    return await board.run(script, *arguments, other_keys=keys)


async def create_snapshot(board: BoardStore, token: str) -> Snapshot:
    seq, *found = await _run_with_all_keys(board, _CREATE, token)
    parts = [
        Part(name=name, kind=kind.decode(), rows=rows)
        for name, (kind, rows) in zip(_parts(), found, strict=True)
        if rows
    ]
    return Snapshot(format=FORMAT, seq=seq, parts=parts)


async def renew(board: BoardStore, token: str) -> None:
    """Raises `LeaseLost` unless the snapshot is still this token's. Call it after a read."""
    await board.run(_RENEW, token)


async def drop(board: BoardStore, token: str = "") -> None:
    """Drops the snapshot if this token holds it; with no token, whoever holds it."""
    await _run_with_all_keys(board, _DROP, token)


async def drop_if_expired(board: BoardStore) -> None:
    await drop(board, "-")


async def rows(board: BoardStore, part: str, page: str | None) -> tuple[list[Row], str | None]:
    """Returns a page of rows, and the next page's token. Pages adapt to about `PAGE_BYTES`."""
    position, _, wanted = (page or f"0/{_MIN_ROWS}").partition("/")
    if not all(
        text.isascii() and text.isdigit() and len(text) <= 20 for text in (position, wanted)
    ):
        raise InvalidInput("page must be one that this server gave.", field="page")
    count = min(max(int(wanted), _MIN_ROWS), _MAX_ROWS)
    found, next_position = await _read_rows(
        board.snapshot(), _checked_part(part), int(position), count
    )
    size = sum(len(field) + len(value) for field, value in found)
    count = count * 2 if size < PAGE_BYTES // 2 else count // 2
    return found, None if next_position is None else f"{next_position}/{count}"


async def _read_rows(
    snapshot: BoardStore, part: str, position: int, count: int
) -> tuple[list[Row], int | None]:
    kind, next_position = await snapshot.read("TYPE", part), position + count
    if kind == b"hash":
        cursor, flat = await snapshot.read("HSCAN", part, str(position), "COUNT", count)
        return list(pairs(flat)), int(cursor) or None
    found: list[Row] = []
    if kind == b"zset":
        flat = await snapshot.read("ZRANGE", part, position, next_position - 1, "WITHSCORES")
        found = list(pairs(flat))
    elif kind == b"list":
        items = await snapshot.read("LRANGE", part, position, next_position - 1)
        found = [(b"%d" % index, item) for index, item in enumerate(items, position)]
    elif kind == b"stream":
        entries = await snapshot.read("XRANGE", part, position, "+", "COUNT", count)
        found = [(id, to_json(fields)) for id, fields in entries]
        next_position = int(found[-1][0].partition(b"-")[0]) + 1 if found else 0
    return found, next_position if len(found) == count else None


async def begin_restore(board: BoardStore, header: WriteHeader, token: str, replace: bool) -> None:
    await _run_with_all_keys(board, _BEGIN_RESTORE, encoded(header), token, int(replace))


async def add_rows(
    board: BoardStore, header: WriteHeader, token: str, part: str, kind: str, rows: Sequence[Row]
) -> None:
    flat = chain.from_iterable(rows)
    key = board.snapshot().key(_checked_part(part))
    await board.run(_ADD_ROWS, encoded(header), token, kind, *flat, other_keys=[key])


async def keep_ledger(board: BoardStore, token: str) -> None:
    """Copies into the snapshot, a page at a time, what a restore must not roll back."""
    for key in ("runs", "marks"):
        cursor = None
        while cursor != b"0":
            cursor = await _run_with_all_keys(board, _KEEP_PAGE, token, key, cursor or 0)


async def finish_restore(
    board: BoardStore, header: WriteHeader, token: str, replace: bool
) -> HeldWork:
    held = await _run_with_all_keys(board, _FINISH_RESTORE, encoded(header), token, int(replace))
    await board.create()
    return HeldWork.model_validate_json(held)
