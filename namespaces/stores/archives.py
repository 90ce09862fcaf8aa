"""A board's snapshot: what an export reads while writes go on, and what a restore fills."""

from collections.abc import Sequence
from typing import Any

from pydantic_core import to_json

from blackboard.model.errors import InvalidInput
from blackboard.model.operations.archives import Part, Snapshot
from namespaces.board_store import PAGE_BYTES, BoardStore
from namespaces.redis.keys import FORMAT
from namespaces.redis.scripts import Script, board_keys
from namespaces.stores.writes import WriteHeader, encoded

_TAKE = Script("snapshots/take")
_KEEP = Script("snapshots/keep")
_DROP = Script("snapshots/drop")
_BEGIN_RESTORE = Script("snapshots/begin_restore")
_FILL = Script("snapshots/fill")
_INSTALL = Script("snapshots/install")

_FEWEST_ROWS, _MOST_ROWS = 8, 2048

Row = tuple[bytes, bytes]


def _parts() -> list[str]:
    # Resend keys belong to the connections of the moment.
    return sorted(board_keys() - {"replies", "old_replies"})


def _known(part: str) -> str:
    if part not in _parts():
        raise InvalidInput(f'A board has no part "{part}". Upgrade the server.', field="part")
    return part


async def _run(board: BoardStore, script: Script, *arguments: str | bytes | int) -> Any:
    keys = [store.key(part) for store in (board, board.snapshot()) for part in _parts()]
    return await board.run(script, *arguments, other_keys=keys)


async def take(board: BoardStore, token: str) -> Snapshot:
    seq, *found = await _run(board, _TAKE, token)
    parts = [
        Part(name=name, kind=kind.decode(), rows=rows)
        for name, (kind, rows) in zip(_parts(), found, strict=True)
        if rows
    ]
    return Snapshot(format=FORMAT, seq=seq, parts=parts)


async def renew(board: BoardStore, token: str) -> None:
    """Raises `LeaseLost` unless the snapshot is still this token's. Call it after a read."""
    await board.run(_KEEP, token)


async def drop(board: BoardStore, token: str = "") -> None:
    """Drops the snapshot if this token holds it; with no token, whoever does."""
    await _run(board, _DROP, token)


async def rows(board: BoardStore, part: str, page: str | None) -> tuple[list[Row], str | None]:
    """Some rows, and where to go on. Pages grow or shrink to about `PAGE_BYTES`."""
    place, _, wanted = (page or f"0/{_FEWEST_ROWS}").partition("/")
    if not all(part.isascii() and part.isdigit() and len(part) <= 20 for part in (place, wanted)):
        raise InvalidInput("page must be one that this server gave.", field="page")
    count = min(max(int(wanted), _FEWEST_ROWS), _MOST_ROWS)
    found, further = await _rows(board.snapshot(), _known(part), int(place), count)
    size = sum(len(field) + len(value) for field, value in found)
    count = count * 2 if size < PAGE_BYTES // 2 else count // 2
    return found, None if further is None else f"{further}/{count}"


async def _rows(
    snapshot: BoardStore, part: str, place: int, count: int
) -> tuple[list[Row], int | None]:
    kind, further = await snapshot.read("TYPE", part), place + count
    if kind == b"hash":
        cursor, flat = await snapshot.read("HSCAN", part, str(place), "COUNT", count)
        return list(zip(flat[::2], flat[1::2], strict=True)), int(cursor) or None
    found: list[Row] = []
    if kind == b"zset":
        flat = await snapshot.read("ZRANGE", part, place, further - 1, "WITHSCORES")
        found = list(zip(flat[::2], flat[1::2], strict=True))
    elif kind == b"list":
        items = await snapshot.read("LRANGE", part, place, further - 1)
        found = [(b"%d" % at, item) for at, item in enumerate(items, place)]
    elif kind == b"stream":
        entries = await snapshot.read("XRANGE", part, place, "+", "COUNT", count)
        found = [(id, to_json(fields)) for id, fields in entries]
        further = int(found[-1][0].partition(b"-")[0]) + 1 if found else 0
    return found, further if len(found) == count else None


async def begin_restore(
    board: BoardStore, write_header: WriteHeader, token: str, replace: bool
) -> None:
    await _run(board, _BEGIN_RESTORE, encoded(write_header), token, int(replace))


async def fill(
    board: BoardStore,
    write_header: WriteHeader,
    token: str,
    part: str,
    kind: str,
    new: Sequence[Row],
) -> None:
    flat = (half for row in new for half in row)
    key = board.snapshot().key(_known(part))
    await board.run(_FILL, encoded(write_header), token, kind, *flat, other_keys=[key])


async def install(board: BoardStore, write_header: WriteHeader, token: str, replace: bool) -> None:
    await _run(board, _INSTALL, encoded(write_header), token, int(replace))
    await board.create()
