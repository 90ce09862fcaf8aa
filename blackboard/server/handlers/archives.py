"""Export and restore."""

import binascii
from base64 import b64decode, b64encode
from contextlib import suppress
from dataclasses import asdict
from functools import partial

from blackboard.model.errors import InvalidInput, LeaseLost, UnsupportedFormat
from blackboard.model.memories import FINDING_PREFIX
from blackboard.model.operations import archives as ops
from blackboard.model.record import Page
from blackboard.recall.entry import IndexEntry
from blackboard.recall.findings import entry_for_topic, is_recallable, rows_to_read
from blackboard.recall.service.backlog import stored_id
from blackboard.recall.service.follower import entry_for_memory
from blackboard.server.context import Call, parse_id
from blackboard.server.handlers.recall import current_hits
from blackboard.server.router import Router
from namespaces.board_store import BoardStore
from namespaces.erasure import reapply_tombstones
from namespaces.redis.keys import FORMAT
from namespaces.stores import archives, boards, findings, held, memories, recall, topics

router = Router()


def _base64(data: bytes) -> str:
    return b64encode(data).decode()


@router.handles(ops.BeginExport)
async def begin_export(call: Call, request: ops.BeginExport) -> ops.Snapshot:
    # Wait briefly for the controller, so that the file's findings follow from its observations.
    await call.reached((await boards.progress(call.board)).head, 5)
    return await archives.begin_export(call.board, request.transfer)


@router.handles(ops.ExportRows)
async def export_rows(call: Call, request: ops.ExportRows) -> ops.StoredRows:
    await archives.renew(call.board, request.transfer)
    rows, next_page = await archives.rows(call.board, request.part, request.page)
    await archives.renew(call.board, request.transfer)
    return ops.StoredRows(items=[(_base64(a), _base64(b)) for a, b in rows], next=next_page)


@router.handles(ops.ExportRecallable)
async def export_recallable(call: Call, request: ops.ExportRecallable) -> Page[ops.Recallable]:
    await archives.renew(call.board, request.transfer)
    board, seq = call.board, await archives.exported_seq(call.board)
    at = seq if (await boards.progress(board)).head > seq else None
    entries, next_page = await _entries(board, request.page or "0", seq, at)
    hits = await current_hits(call, {entry.id for entry in entries}, at, is_live=False)
    entries = [entry for entry in entries if entry.id in hits]
    ids = [stored_id(entry.id) for entry in entries]
    vectors, votes = await recall.vectors(board, ids), await recall.votes(board, ids)
    await archives.renew(call.board, request.transfer)
    items = [
        ops.Recallable(
            hit=hits[entry.id],
            entry=asdict(entry),
            vector=_base64(vector or b"") or None,
            votes=entry_votes,
        )
        for entry, vector, entry_votes in zip(entries, vectors, votes, strict=True)
    ]
    return Page[ops.Recallable](items=items, next=next_page)


async def _entries(
    board: BoardStore, page: str, last_seq: int, at: int | None
) -> tuple[list[IndexEntry], str | None]:
    """Returns a page of index entries and the next page's token. Memories come before topics."""
    if not page.startswith(FINDING_PREFIX):
        found, seq = await memories.scan(board, parse_id(page, field="page"))
        entries = [entry_for_memory(memory) for memory in found if memory.seq <= last_seq]
        return entries, FINDING_PREFIX if seq is None or seq >= last_seq else str(seq)
    versions, last = await topics.scan(board, page.removeprefix(FINDING_PREFIX), at=at)
    ids = [id for id, version in versions.items() if is_recallable(version)]
    read = await findings.read(board, ids, at, choose=rows_to_read) if ids else {}
    return [
        entry_for_topic(id, topic) for id, topic in read.items()
    ], last and FINDING_PREFIX + last


@router.handles(ops.EndTransfer)
async def end_transfer(call: Call, request: ops.EndTransfer) -> None:
    await archives.drop(call.board, request.transfer)


@router.handles(ops.BeginRestore)
async def begin_restore(call: Call, request: ops.BeginRestore) -> None:
    if request.format != FORMAT:
        raise UnsupportedFormat(
            f"The file holds a board in format {request.format}, and this server reads format "
            f"{FORMAT}. Upgrade the server."
        )
    await archives.begin_restore(
        call.board, call.write_header(request), request.transfer, request.replace
    )


@router.handles(ops.RestoreRows)
async def restore_rows(call: Call, request: ops.RestoreRows) -> None:
    try:
        rows = [(b64decode(field), b64decode(value)) for field, value in request.rows]
    except binascii.Error:
        raise InvalidInput("rows must be pairs in base64.", field="rows") from None
    write_header = call.write_header(request)
    await archives.add_rows(
        call.board, write_header, request.transfer, request.part, request.kind, rows
    )


@router.handles(ops.FinishRestore)
async def finish_restore(call: Call, request: ops.FinishRestore) -> ops.HeldWork:
    board, token = call.board, request.transfer
    # A resend finds no snapshot. The last script then returns its first result, or else raises.
    with suppress(LeaseLost):
        await archives.renew(board, token)
        await reapply_tombstones(board, on_progress=partial(archives.renew, board, token))
        await archives.prepare_restore(board, token)
    return await archives.finish_restore(board, call.write_header(request), token, request.replace)


@router.handles(ops.ListHeldWork)
async def list_held_work(call: Call, request: ops.ListHeldWork) -> Page[ops.HeldItem]:
    start = parse_id(request.page or "0", field="page")
    items, cursor = await held.page(call.board, start, request.limit)
    return Page[ops.HeldItem](items=items, next=str(cursor) if cursor else None)


@router.handles(ops.ReleaseHeldWork)
async def release_held_work(call: Call, request: ops.ReleaseHeldWork) -> ops.HeldWork:
    return await held.release(call.board)
