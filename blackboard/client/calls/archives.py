"""A board's calls that move all of it to and from a file."""

import os
import secrets
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from functools import partial
from pathlib import Path
from typing import TypeVar

import anyio
from anyio.to_thread import run_sync

from blackboard.client import archive
from blackboard.client.archive import Exported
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
    RestoreRows,
)
from blackboard.model.operations.base import Request
from blackboard.model.record import Page

T = TypeVar("T")
Progress = Callable[[float], None]


class ArchiveCalls(Calls):
    async def export(
        self, file: str | os.PathLike[str], *, on_progress: Progress | None = None
    ) -> Exported:
        """Writes the whole board, as it stands at one moment, to a SQLite file. For an admin.

        Writes may go on meanwhile. `on_progress` gets the share that is done. Raises `LeaseLost`
        if something is forgotten meanwhile, since the file would still hold it.
        """
        with archive.writing(Path(file)) as writer:
            async with self._transfer() as transfer:
                snapshot = await self._call(BeginExport(transfer=transfer))
                done, total = 0, sum(part.rows for part in snapshot.parts)
                for part in snapshot.parts:
                    ask = ExportRows(transfer=transfer, part=part.name)
                    async for rows in self._pages(ask):
                        await run_sync(writer.add_rows, part, rows)
                        done += len(rows)
                        if on_progress is not None:
                            on_progress(min(done / total, 1))
                async for records in self._pages(ExportRecallable(transfer=transfer)):
                    await run_sync(writer.add_recallable, records)
            return await run_sync(writer.seal, self._connection.welcome.board, snapshot)

    async def restore(
        self,
        file: str | os.PathLike[str],
        *,
        replace: bool = False,
        on_progress: Progress | None = None,
    ) -> Exported:
        """Makes this board what the file holds, in one step. For an admin.

        A cut or damaged file is refused before anything is written. A board that is not empty
        raises `WrongState`, unless `replace` is given.
        """
        with archive.reading(Path(file)) as reader:
            about, done = await run_sync(reader.verify), 0
            total = await run_sync(reader.count)
            batches = reader.batches(min(MIB, self._connection.welcome.limits.message_bytes // 2))
            async with self._transfer() as transfer:
                await self._call(
                    BeginRestore.of(transfer=transfer, format=about.format, replace=replace)
                )
                while batch := await run_sync(partial(next, batches, None)):
                    part, kind, rows = batch
                    await self._call(
                        RestoreRows.of(transfer=transfer, part=part, kind=kind, rows=rows)
                    )
                    done += len(rows)
                    if on_progress is not None:
                        on_progress(done / total)
                await self._call(FinishRestore(transfer=transfer, replace=replace))
        return about

    async def _pages(self, request: Request[Page[T]]) -> AsyncIterator[list[T]]:
        while True:
            page = await self._call(request)
            yield page.items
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
