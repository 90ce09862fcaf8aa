"""Reading a board as it was when an export began, and filling the snapshot of a restore.

An export copies nothing. It reads what has not changed from the board, and the rest from the
journal that `lua/lib/journal.lua` describes.
"""

from collections.abc import AsyncIterator, Sequence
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

_BEGIN_EXPORT = Script("archives/begin_export")
_READ_UNCHANGED = Script("archives/read_unchanged")
_RENEW = Script("archives/renew_snapshot")
_DROP = Script("archives/drop_snapshot")
_BEGIN_RESTORE = Script("archives/begin_restore")
_ADD_ROWS = Script("archives/add_rows")
_PREPARE_RESTORE = Script("archives/prepare_restore")
_FINISH_RESTORE = Script("archives/finish_restore")

_MIN_ROWS, _MAX_ROWS = 8, 2048

_RESTORE_STEPS = (
    ("journal", ""),
    *(("keep", key) for key in ("runs", "marks", "suppressions", "once_marks", "paces")),
    *(("hold", work) for work in ("runs", "waiting", "ready", "running")),
    *(("hold", work) for work in ("ticks", "schedules", "gatherings")),
    ("keep", "changes"),
)

Row = tuple[bytes, bytes]


def _parts() -> list[str]:
    """The names of the keys to archive. Stored replies matter only to live connections."""
    return sorted(board_keys() - {"replies", "old_replies"})


def _checked_part(part: str) -> str:
    if part not in _parts() or part == "journal":
        raise InvalidInput(f'A board has no part "{part}". Upgrade the server.', field="part")
    return part


async def _run_with_all_keys(
    board: BoardStore, script: Script, *arguments: str | bytes | int
) -> Any:
    keys = [store.key(part) for store in (board, board.snapshot()) for part in _parts()]
    return await board.run(script, *arguments, other_keys=keys)


async def begin_export(board: BoardStore, token: str) -> Snapshot:
    seq, *found = await _run_with_all_keys(board, _BEGIN_EXPORT, token)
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


async def drop_unless_export(board: BoardStore) -> None:
    await drop(board, "+")


async def exported_seq(board: BoardStore) -> int:
    return int(await board.read("HGET", "journal", "seq") or 0)


async def replaced_rows(board: BoardStore) -> AsyncIterator[tuple[str, bytes]]:
    """Yields what only an export in progress still has: a key's name, and a field and value."""
    async for page in board.scan("HSCAN", "journal", "*\n*", count=50):
        for entry, saved in page.items():
            if saved != b"-":
                name, _, field = entry.partition(b"\n")
                yield name.decode(), field + b" " + saved[1:]


async def rows(board: BoardStore, part: str, page: str | None) -> tuple[list[Row], str | None]:
    """Returns a page of rows, and the next page's token. Pages adapt to about `PAGE_BYTES`."""
    position, _, wanted = (page or f"0/{_MIN_ROWS}").partition("/")
    if not all(
        text.isascii() and text.isdigit() and len(text) <= 21 for text in (position, wanted)
    ):
        raise InvalidInput("page must be one that this server gave.", field="page")
    count = min(max(int(wanted), _MIN_ROWS), _MAX_ROWS)
    found, next_position = await _read_rows(board, _checked_part(part), int(position), count)
    size = sum(len(field) + len(value) for field, value in found)
    count = count * 2 if size < PAGE_BYTES // 2 else count // 2
    return found, None if next_position is None else f"{next_position}/{count}"


async def _read_rows(
    board: BoardStore, part: str, position: int, count: int
) -> tuple[list[Row], int | None]:
    kind = await board.read("HGET", "journal", f"kind {part}")
    if kind == b"stream":
        last = await exported_seq(board)
        entries = await board.read("XRANGE", part, position, last, "COUNT", count)
        found = [(id, to_json(fields)) for id, fields in entries]
        return found, int(found[-1][0].partition(b"-")[0]) + 1 if len(found) == count else None
    if kind == b"list":
        indexes = range(position, position + count)
        items = await board.read("HMGET", "journal", *(f"{part}\n{index}" for index in indexes))
        found = [(b"%d" % at, item[1:]) for at, item in zip(indexes, items, strict=True) if item]
        return found, position + count if len(found) == count else None
    # An even position is twice a cursor of the key, and an odd one is in the journal, which comes
    # last. A row that changes in between comes twice, with the same value.
    cursor, is_in_journal = divmod(position, 2)
    if not is_in_journal:
        command = "ZSCAN" if kind == b"zset" else "HSCAN"
        arguments = part, command, str(cursor), count
        cursor, flat = await board.run(_READ_UNCHANGED, *arguments, extra_keys=[part])
        return list(pairs(flat)), 2 * int(cursor) or 1
    options = "MATCH", f"{part}\n*", "COUNT", count
    cursor, flat = await board.read("HSCAN", "journal", str(cursor), *options)
    found = [(entry[len(part) + 1 :], old[1:]) for entry, old in pairs(flat) if old != b"-"]
    return found, 2 * int(cursor) + 1 if int(cursor) else None


async def begin_restore(board: BoardStore, header: WriteHeader, token: str, replace: bool) -> None:
    await _run_with_all_keys(board, _BEGIN_RESTORE, encoded(header), token, int(replace))


async def add_rows(
    board: BoardStore, header: WriteHeader, token: str, part: str, kind: str, rows: Sequence[Row]
) -> None:
    flat = chain.from_iterable(rows)
    key = board.snapshot().key(_checked_part(part))
    await board.run(_ADD_ROWS, encoded(header), token, kind, *flat, other_keys=[key])


async def prepare_restore(board: BoardStore, token: str) -> None:
    """Copies what a restore must not roll back, and holds unfinished work, a page at a time."""
    for step in _RESTORE_STEPS:
        cursor = None
        while cursor != b"0":
            cursor = await _run_with_all_keys(board, _PREPARE_RESTORE, token, *step, cursor or 0)


async def finish_restore(
    board: BoardStore, header: WriteHeader, token: str, replace: bool
) -> HeldWork:
    held = await _run_with_all_keys(board, _FINISH_RESTORE, encoded(header), token, int(replace))
    await board.create()
    return HeldWork.model_validate_json(held)
