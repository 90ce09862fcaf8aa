"""Erases the subject from the names of namespaces, the only text of users that the log holds.

Redis cannot change an entry of a stream. So if one has the subject, the log is copied in slices,
and the last slice puts the copy in its place.
"""

from collections.abc import AsyncIterator

import anyio
from pydantic_core import from_json, to_json

from blackboard.model.memories import memory_seq
from namespaces.erasure.erasure import Erasure
from namespaces.erasure.subjects import Subject
from namespaces.redis.scripts import Script
from namespaces.stores.leases import new_token

_COPY = Script("erasure/copy_log")

_PAGE_SIZE = 1000
_REF, _NAMESPACE = 5, 6
_RETRY_DELAY = 0.2


async def erase_from_log(erasure: Erasure) -> None:
    if erasure.dry_run or (subject := erasure.mentioned) is None:
        return
    async for _, _, changes in _pages(erasure, subject):
        if changes:
            while not await _copy(erasure, subject):
                pass
            return


async def _copy(erasure: Erasure, subject: Subject) -> bool:
    token = new_token()
    async for after, last, changes in _pages(erasure, subject):
        if not await erasure.run(_COPY, token, after, last, to_json(changes)):
            await anyio.sleep(_RETRY_DELAY)  # Another erasure is copying it.
            return False
    return True


async def _pages(
    erasure: Erasure, subject: Subject
) -> AsyncIterator[tuple[str, str, dict[str, str]]]:
    """Yields the ids that bound each page, and its new entries by id. The last page ends at "+"."""
    after = "0-0"
    while after != "+":
        await erasure.report_progress()
        items = await erasure.board.read("XRANGE", "log", f"({after}", "+", "COUNT", _PAGE_SIZE)
        changes = {
            id.decode(): entry
            for id, (_, stored, *_) in items
            if (b"%" in stored or subject.may_be_in(stored))
            and (entry := await _redact(erasure, stored))
        }
        last = items[-1][0].decode() if len(items) == _PAGE_SIZE else "+"
        yield after, last, changes
        after = last


async def _redact(erasure: Erasure, stored: bytes) -> str | None:
    entry = from_json(stored)
    namespace = entry[_NAMESPACE] if len(entry) > _NAMESPACE else None
    if not namespace or not erasure.is_in_namespace(namespace, ""):
        return None
    seq = memory_seq(entry[_REF] or "")
    if not seq or not erasure.may_change(namespace):
        return None
    if await erasure.board.read("HEXISTS", "memories", seq):
        return None
    entry[_NAMESPACE] = erasure.redact_namespace(namespace)
    return to_json(entry).decode()
