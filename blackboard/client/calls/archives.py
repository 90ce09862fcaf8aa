"""Calls that export a whole board to a file, and restore it."""

import os
import secrets
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import anyio
from anyio.to_thread import run_sync

from blackboard.client import archive
from blackboard.client.archive import Exported, Restored
from blackboard.client.handles import Calls
from blackboard.model.errors import BlackboardError
from blackboard.model.limits import MIB
from blackboard.model.operations.archives import (
    BeginExport,
    BeginRestore,
    EndTransfer,
    ExportRecallable,
    ExportRows,
    FinishRestore,
    HeldItem,
    HeldWork,
    ListHeldWork,
    ReleaseHeldWork,
    RestoreRows,
)
from blackboard.model.operations.base import Request
from blackboard.model.record import Page

P = TypeVar("P", bound=Page[Any])
ProgressCallback = Callable[[float], None]


class ArchiveCalls(Calls):
    async def export(
        self, file: str | os.PathLike[str], *, on_progress: ProgressCallback | None = None
    ) -> Exported:
        """Writes a snapshot of the whole board to a SQLite file. Admins only.

        Others may keep writing meanwhile. If the call fails or is cancelled, `file` is untouched.

        Args:
            file: Where to write. An existing file is replaced.
            on_progress: Called with the share that is done, from 0 to 1.

        Returns:
            The file's manifest.

        Raises:
            SetupError: If the file cannot be written.
            LeaseLost: If its data is forgotten meanwhile, or another export or restore starts.
        """
        with archive.writing(Path(file)) as writer:
            async with self._transfer() as transfer:
                snapshot = await self._call(BeginExport(transfer=transfer))
                done, total = 0, sum(part.rows for part in snapshot.parts)
                for part in snapshot.parts:
                    request = ExportRows(transfer=transfer, part=part.name)
                    async for rows in self._pages(request):
                        await run_sync(writer.add_rows, part, rows.items)
                        done += len(rows.items)
                        if on_progress is not None:
                            on_progress(min(done / total, 1))
                async for records in self._pages(ExportRecallable(transfer=transfer)):
                    await run_sync(writer.add_recallable, records.items)
            return await run_sync(writer.write_manifest, self._connection.welcome.board, snapshot)

    async def restore(
        self,
        file: str | os.PathLike[str],
        *,
        replace: bool = False,
        on_progress: ProgressCallback | None = None,
    ) -> Restored:
        """Replaces this board with the contents of an export file, atomically. Admins only.

        The board's ledger, suppressions and erasures stay in force. Unfinished work waits for
        `release_held_work`.

        Args:
            file: A file that `export` wrote.
            replace: Allow replacing a board that is not empty.
            on_progress: Called with the share that is done, from 0 to 1.

        Returns:
            The file's manifest, and in `held` how much work waits.

        Raises:
            InvalidInput: If the file is unreadable, truncated or damaged. Nothing is written.
            UnsupportedFormat: If this release does not read the file's format.
            WrongState: If the board is not empty, and `replace` is false.
            LeaseLost: If data is forgotten meanwhile, or another export or restore starts.
        """
        with archive.reading(Path(file)) as reader:
            manifest, done = await run_sync(reader.verify), 0
            total = await run_sync(reader.count)
            batches = reader.batches(min(MIB, self._connection.welcome.limits.message_bytes // 2))
            async with self._transfer() as transfer:
                await self._call(
                    BeginRestore.of(transfer=transfer, format=manifest.format, replace=replace)
                )
                while batch := await run_sync(partial(next, batches, None)):
                    part, kind, rows = batch
                    await self._call(
                        RestoreRows.of(transfer=transfer, part=part, kind=kind, rows=rows)
                    )
                    done += len(rows)
                    if on_progress is not None:
                        on_progress(done / total)
                held = await self._call(FinishRestore(transfer=transfer, replace=replace))
        return Restored(**dict(manifest), held=held)

    def held_work(self) -> AsyncIterator[HeldItem]:
        """Lists the unfinished work that waits after a restore. Operators only.

        Yields:
            Each run, task and schedule that is held, in no particular order.
        """
        return self._list(ListHeldWork())

    async def release_held_work(self) -> HeldWork:
        """Lets all the work that a restore holds go on. Operators only.

        First cancel the runs, and discard the tasks, that must not.

        Returns:
            How much was released.
        """
        return await self._call(ReleaseHeldWork())

    async def _pages(self, request: Request[P]) -> AsyncIterator[P]:
        while True:
            page = await self._call(request)
            yield page
            if page.next is None:
                return
            request = request.model_copy(update={"page": page.next})

    @asynccontextmanager
    async def _transfer(self) -> AsyncIterator[str]:
        transfer = secrets.token_hex(12)
        try:
            yield transfer
        finally:
            # If this does not get through, the server drops the snapshot after two minutes.
            with anyio.move_on_after(5, shield=True), suppress(BlackboardError):
                await self._call(EndTransfer(transfer=transfer))
