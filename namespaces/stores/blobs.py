"""Blobs: bytes under ordered keys, in a namespace. They are not logged, tallied or indexed.

A blob's name is its namespace, percent-encoded, then a space and its key.

| Key | Holds |
|---|---|
| `blobs` | name → "=" and its bytes, or "@upload parts bytes" for a large one |
| `blobs_in_order` | the names |
| `blob_parts` | "upload part" → bytes |
| `blob_uploads` | upload → "parts bytes", until a blob takes it |
"""

from functools import lru_cache
from urllib.parse import quote

from blackboard.model.operations.blobs import (
    GetBlobs,
    ListBlobs,
    NewBlob,
    PutBlobPart,
    PutBlobs,
    ReadBlobPart,
    StoredBlob,
)
from blackboard.model.record import Page
from blackboard.model.values import digest
from namespaces.board_store import PAGE_BYTES, BoardStore
from namespaces.redis.connection import Argument
from namespaces.redis.keys import starting_with
from namespaces.redis.scripts import Script
from namespaces.stores.writes import WriteHeader, encoded

_PUT = Script("blobs/put")
_PUT_PART = Script("blobs/put_part")
_DELETE = Script("blobs/delete")
_GET = Script("blobs/get")
_GET_PART = Script("blobs/get_part")
_LIST = Script("blobs/list")


@lru_cache(maxsize=1024)
def _name_prefix(namespace: str) -> str:
    return quote(namespace) + " "


def _upload_id(namespace: str, upload: str) -> str:
    return digest((_name_prefix(namespace) + upload).encode(), 20)


def _encode(namespace: str, blob: NewBlob) -> bytes:
    if blob.upload is None:
        return b"=" + blob.data
    return f"@{_upload_id(namespace, blob.upload)} {blob.parts}".encode()


def _decode(key: str, stored: bytes) -> StoredBlob:
    if stored.startswith(b"="):
        return StoredBlob(key=key, data=stored[1:])
    upload, parts, _ = stored[1:].decode().split()
    return StoredBlob(key=key, upload=upload, parts=int(parts))


async def put(board: BoardStore, header: WriteHeader, request: PutBlobs) -> None:
    start = _name_prefix(request.namespace)
    arguments: list[Argument] = [len(request.needs), len(request.delete)]
    arguments += [start + key for key in request.needs + request.delete]
    for blob in request.blobs:
        arguments += start + blob.key, _encode(request.namespace, blob), int(blob.if_absent)
    await board.run(_PUT, encoded(header), *arguments)


async def put_part(
    board: BoardStore, header: WriteHeader, request: PutBlobPart, max_bytes: int
) -> None:
    upload = _upload_id(request.namespace, request.upload)
    await board.run(_PUT_PART, encoded(header), upload, request.part, request.data, max_bytes)


async def delete(board: BoardStore, header: WriteHeader, namespace: str, prefix: str = "") -> int:
    """Deletes the namespace's blobs whose keys have the prefix, and returns how many."""
    deleted, more = 0, True
    while more:
        count, more = await board.run(_DELETE, encoded(header), _name_prefix(namespace) + prefix)
        deleted += count
    return deleted


async def get(board: BoardStore, request: GetBlobs) -> list[StoredBlob | None]:
    start = _name_prefix(request.namespace)
    found = await board.run(_GET, PAGE_BYTES, *(start + key for key in request.keys))
    return [
        _decode(key, stored) if stored else None
        for key, stored in zip(request.keys, found, strict=False)
    ]


async def get_part(board: BoardStore, request: ReadBlobPart) -> bytes | None:
    name = _name_prefix(request.namespace) + request.key
    part: bytes | None = await board.run(_GET_PART, name, request.upload, request.part)
    return part


async def page(board: BoardStore, request: ListBlobs) -> Page[StoredBlob]:
    start = _name_prefix(request.namespace)
    low, high = starting_with(start + (request.prefix or ""))
    if request.page is not None:
        # A page token can only narrow the range.
        last_name = (start + request.page).encode()
        if request.reverse:
            high = b"(" + min(last_name, high[1:])
        elif last_name >= low[1:]:
            low = b"(" + last_name
    bounds = ("ZREVRANGEBYLEX", high, low) if request.reverse else ("ZRANGEBYLEX", low, high)
    more, *found = await board.run(
        _LIST, *bounds, request.limit, PAGE_BYTES, int(request.keys_only)
    )
    items = [_decode(name.decode().removeprefix(start), stored) for name, stored in found]
    return Page[StoredBlob](items=items, next=items[-1].key if more else None)
