"""Bytes under ordered keys, where an integration stores a framework's own state."""

import secrets
from collections.abc import AsyncIterator, Collection, Iterable, Mapping
from typing import Any

from blackboard.client.handles import Calls
from blackboard.model.operations.blobs import (
    DeleteBlobs,
    GetBlobs,
    ListBlobs,
    PutBlobPart,
    PutBlobs,
    ReadBlobPart,
    StoredBlob,
)

_FIRST_PAGE_SIZE = 8
_MAX_PAGE_SIZE = 1000


class Blobs(Calls):
    """The blobs in one namespace of a board. They cause no events, and `recall` ignores them.

    Args:
        board: An async `Board`.
        namespace: The namespace that holds the blobs.
    """

    def __init__(self, board: Calls, namespace: str) -> None:
        super().__init__(board._connection, board._task)
        self.namespace = namespace
        self._limits = self._connection.welcome.limits

    async def put(
        self,
        blobs: Mapping[str, bytes],
        *,
        if_absent: Collection[str] = (),
        needs: Iterable[str] = (),
    ) -> None:
        """Stores all the blobs or none, and returns once they are on disk.

        Args:
            blobs: The bytes, by key.
            if_absent: Keys that keep their blob if they already have one.
            needs: Keys that must exist.

        Raises:
            NotFound: If a key in `needs` does not exist.
            LimitExceeded: If the blobs total more than `limits.graph_checkpoint_bytes`.
        """
        limits = self._limits
        if (size := sum(map(len, blobs.values()))) > limits.graph_checkpoint_bytes:
            raise limits.exceeded("graph_checkpoint_bytes", f"The state takes {size:,} bytes")
        inline_bytes_left = part_bytes = max(1, min(limits.value_bytes, limits.message_bytes // 4))
        entries = []
        for key, data in blobs.items():
            entry: dict[str, Any] = {"key": key, "if_absent": key in if_absent}
            if len(data) <= inline_bytes_left:
                entry["data"] = data
                inline_bytes_left -= len(data)
            else:
                entry["upload"], entry["parts"] = await self._upload(data, part_bytes)
            entries.append(entry)
        await self._call(PutBlobs.of(namespace=self.namespace, blobs=entries, needs=list(needs)))

    async def _upload(self, data: bytes, part_bytes: int) -> tuple[str, int]:
        upload, starts = secrets.token_urlsafe(15), range(0, len(data), part_bytes)
        for part, start in enumerate(starts):
            piece = data[start : start + part_bytes]
            await self._call(
                PutBlobPart.of(namespace=self.namespace, upload=upload, part=part, data=piece)
            )
        return upload, len(starts)

    async def get(self, *keys: str) -> dict[str, bytes]:
        """Reads blobs.

        Args:
            *keys: The keys to read.

        Returns:
            The bytes by key, for the keys that exist.
        """
        found: dict[str, bytes] = {}
        done = 0
        while batch := keys[done : done + self._limits.list_items]:
            blobs = await self._call(GetBlobs.of(namespace=self.namespace, keys=batch))
            done += len(blobs)
            for blob in blobs:
                if blob is not None and (data := await self._read_all_parts(blob)) is not None:
                    found[blob.key] = data
        return found

    async def _read_all_parts(self, blob: StoredBlob) -> bytes | None:
        pieces = [blob.data]
        for part in range(blob.parts):
            piece = await self._call(
                ReadBlobPart.of(
                    namespace=self.namespace, key=blob.key, upload=blob.upload, part=part
                )
            )
            if piece is None:
                # It was replaced or deleted while we read.
                return (await self.get(blob.key)).get(blob.key)
            pieces.append(piece)
        return b"".join(pieces)

    async def items(
        self, prefix: str = "", *, after: str | None = None, reverse: bool = False
    ) -> AsyncIterator[tuple[str, bytes]]:
        """Lists blobs in the order of their keys.

        Args:
            prefix: Only keys that start with this.
            after: Start after this key.
            reverse: List in descending order.

        Yields:
            Each key with its bytes.
        """
        async for blob in self._scan(_FIRST_PAGE_SIZE, prefix, after, reverse=reverse):
            if (data := await self._read_all_parts(blob)) is not None:
                yield blob.key, data

    async def keys(self, prefix: str = "") -> AsyncIterator[str]:
        """Lists keys in order.

        Args:
            prefix: Only keys that start with this.

        Yields:
            Each key.
        """
        async for blob in self._scan(_MAX_PAGE_SIZE, prefix, None, keys_only=True):
            yield blob.key

    async def _scan(
        self, limit: int, prefix: str, after: str | None, **options: bool
    ) -> AsyncIterator[StoredBlob]:
        while True:
            page = await self._call(
                ListBlobs.of(
                    namespace=self.namespace,
                    prefix=prefix or None,
                    page=after,
                    limit=limit,
                    **options,
                )
            )
            for blob in page.items:
                yield blob
            if (after := page.next) is None:
                return
            # Pages grow, so that a reader who wants only the first few pays for few.
            limit = min(limit * 4, _MAX_PAGE_SIZE)

    async def delete(self, *keys: str) -> None:
        """Deletes blobs.

        Args:
            *keys: Their keys, in the order in which to delete them.
        """
        max_keys = self._limits.list_items
        for start in range(0, len(keys), max_keys):
            await self._call(
                PutBlobs.of(namespace=self.namespace, delete=keys[start : start + max_keys])
            )

    async def clear(self, prefix: str = "") -> None:
        """Deletes every blob under a prefix.

        Args:
            prefix: Only keys that start with this.
        """
        await self._call(DeleteBlobs.of(namespace=self.namespace, prefix=prefix or None))
