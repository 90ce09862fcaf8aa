"""Erases blobs. Their bytes have no known format, so one that has the subject is deleted."""

import re
from urllib.parse import unquote

import anyio.to_thread

from blackboard.model.rights import PRIVATE
from namespaces.erasure.erasure import Erasure
from namespaces.erasure.subjects import Subject
from namespaces.redis.keys import starting_with
from namespaces.redis.scripts import Script

_ERASE = Script("erasure/erase_blobs")

_BATCH_SIZE = 50
_STRING_HEADER = re.compile(rb"[\x8c\xd9].|\xda..|\xdb....", re.DOTALL)
"""In msgpack and pickle, the length before a string may look like a letter."""
_GRAPH_THREAD = re.compile(r"(\S+) [cv] (\S+) ")
"""See `integrations/langgraph/layout.py`."""


async def erase_blobs(erasure: Erasure) -> None:
    tombstone, subject = erasure.tombstone, erasure.mentioned
    if tombstone.records is not None or subject != tombstone.subject:
        return
    pages = erasure.pages("blobs") if subject else erasure.pages("blobs_in_order", "ZSCAN")
    async for page in pages:
        names = []
        for name, stored in page.items():
            namespace, key = map(unquote, name.decode().split(" ", 1))
            owner = namespace.removeprefix(f"{PRIVATE}/").partition("/")[0]
            if erasure.selects(namespace, owner) and (
                subject is None
                or erasure.is_in_namespace(namespace, owner)
                or subject.is_in(key, is_name=True)
                or await _has_subject(erasure, subject, stored)
            ):
                if subject:
                    await _erase_thread(erasure, name.decode())
                names.append(name.decode())
        await _erase(erasure, names)


async def _has_subject(erasure: Erasure, subject: Subject, stored: bytes) -> bool:
    if stored.startswith(b"="):
        return _is_in(subject, stored[1:])
    upload, count, _ = stored[1:].decode().split()
    parts = [
        await erasure.board.read("HGET", "blob_parts", f"{upload} {part}") or b""
        for part in range(int(count))
    ]
    return await anyio.to_thread.run_sync(_is_in, subject, b"".join(parts))


def _is_in(subject: Subject, data: bytes) -> bool:
    forms = data, _STRING_HEADER.sub(b" ", data)
    return any(subject.is_in(form.decode(errors="replace")) for form in forms)


async def _erase_thread(erasure: Erasure, name: str) -> None:
    """Without one of its checkpoints, a graph would resume from an older one and repeat work."""
    if not (thread := _GRAPH_THREAD.match(name)):
        return
    for kind in "cv":
        low, high = starting_with(f"{thread[1]} {kind} {thread[2]} ")
        while found := await erasure.board.read(
            "ZRANGEBYLEX", "blobs_in_order", low, high, "LIMIT", 0, 500
        ):
            # The blob that matched goes last, so that an interrupted erasure finds the thread.
            await _erase(erasure, [other for other in map(bytes.decode, found) if other != name])
            low = b"(" + found[-1]


async def _erase(erasure: Erasure, names: list[str]) -> None:
    names = [name for name in names if erasure.count("blobs", f'blob "{name}"')]
    for start in range(0, len(names), _BATCH_SIZE):
        await erasure.run(_ERASE, *names[start : start + _BATCH_SIZE])
