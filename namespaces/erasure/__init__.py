"""Erasure: removes data from every store of a board, and from the files of Redis.

A `Tombstone` says what to erase, an `Erasure` applies it to one board, and `coverage.py` lists the
function that does so for each store. Each works in short scripts and finds what is left when it is
run again, so an interrupted erasure is completed by repeating it.
"""

from collections.abc import Awaitable, Callable

from blackboard.model.rights import OPERATOR
from namespaces.board_store import BoardStore
from namespaces.erasure import tombstones
from namespaces.erasure.coverage import ERASERS
from namespaces.erasure.erasure import Erasure
from namespaces.stores import archives
from namespaces.stores.writes import WriteHeader

_OWNED_KEYS = ["memories", "observations", "directives", "blobs"]
"""Their records are selected by source or by namespace, and are seldom replaced."""


async def erase(erasure: Erasure) -> None:
    """Erases from a live board, and leaves a tombstone. A dry run only counts."""
    if erasure.dry_run:
        await _run_erasers(erasure)
        return
    board, header, tombstone = erasure.board, erasure.header, erasure.tombstone
    erasure.until = time = await tombstones.save(board, header, tombstone)
    # A restore in progress may have read the tombstones already.
    await archives.drop_unless_export(board)
    before = await board.read("HGET", "revisions", "erasures")
    await _run_erasers(erasure)
    await tombstones.save(board, header, tombstone, completed=time)
    has_erased = erasure.counts or await board.read("HGET", "revisions", "erasures") != before
    if has_erased or await _is_in_export(erasure):
        await archives.drop(board)
    else:
        await archives.drop_unless_export(board)


async def _is_in_export(erasure: Erasure) -> bool:
    """Whether an export in progress may hold a match that the board has deleted since it began."""
    subject = erasure.tombstone.subject
    keys = " ".join(ERASERS.values()).split() if subject else _OWNED_KEYS
    async for key, row in archives.replaced_rows(erasure.board):
        if key in keys and (subject is None or subject.may_be_in(row)):
            return True
    return False


async def reapply_tombstones(
    board: BoardStore, *, on_progress: Callable[[], Awaitable[object]] | None = None
) -> None:
    """Erases from the board's snapshot what it has forgotten, and copies the tombstones there."""
    snapshot = board.snapshot()
    if not await snapshot.read("EXISTS", "meta"):
        return
    header = WriteHeader(source=OPERATOR, max_bytes=0)
    async for page in board.scan("HSCAN", "tombstones"):
        for id, stored in page.items():
            tombstone, time, _ = tombstones.decode(stored)
            known = await snapshot.read("HGET", "tombstones", id)
            if known and (own := tombstones.decode(known)).is_complete and own.time >= time:
                continue
            erasure = Erasure(snapshot, header, tombstone, until=time, on_progress=on_progress)
            await erasure.report_progress()
            await _run_erasers(erasure)
            await tombstones.save(snapshot, header, tombstone, completed=time)


async def _run_erasers(erasure: Erasure) -> None:
    for eraser in ERASERS:
        await eraser(erasure)
