"""LangGraph's checkpointer. The sync and async form of each method share one `StoreCall`."""

import asyncio
import itertools
import os
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Mapping, Sequence
from concurrent.futures import Future
from functools import partial
from typing import Any, TypeVar

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import (
    BaseCheckpointSaver,
    ChannelVersions,
    Checkpoint,
    CheckpointMetadata,
    CheckpointTuple,
    get_checkpoint_id,
    get_checkpoint_metadata,
)
from langgraph.checkpoint.serde.base import SerializerProtocol

from blackboard import Blobs, Board, InvalidInput
from blackboard.integrations.langgraph import interrupts, write_batcher
from blackboard.integrations.langgraph.checkpoints import CheckpointStore
from blackboard.integrations.langgraph.layout import CheckpointRef, checkpoint_change, writes_change
from blackboard.integrations.shared_connection import ConnectedAdapter, SharedConnection

T = TypeVar("T")
StoreCall = Callable[[CheckpointStore], Awaitable[T]]


class BlackboardSaver(ConnectedAdapter, BaseCheckpointSaver[str]):
    """Stores a graph's checkpoints on a board, for both `invoke` and `ainvoke`.

    Its methods are those of LangGraph's `BaseCheckpointSaver`. A write returns once it is on
    disk, and raises `LimitExceeded` past `limits.graph_checkpoint_bytes`. The saver connects on
    first use, so any method may raise the errors of `connect`.

    Args:
        board: The board's name.
        name: The source to act as, as for `connect`.
        url: The server's address, as for `connect`.
        token: The access token, as for `connect`.
        namespace: Where the threads are stored. The default is `private/NAME/langgraph`.
        serde: LangGraph's serializer, such as its `EncryptedSerializer`.
        approvals: Whether an `interrupt()` that a task's handler leaves unanswered becomes an
            approval, whose decision resumes the graph.
    """

    def __init__(
        self,
        board: str = "default",
        *,
        name: str | None = None,
        url: str | None = None,
        token: str | None = None,
        namespace: str | None = None,
        serde: SerializerProtocol | None = None,
        approvals: bool = True,
    ) -> None:
        super().__init__(serde=serde)
        self._connection = SharedConnection(board, name, url, token)
        self._namespace = namespace
        self._approvals = approvals
        self._batcher = write_batcher.WriteBatcher()

    def _submit(self, call: StoreCall[T]) -> Future[T]:
        def with_store(board: Board) -> Awaitable[T]:
            namespace = self._namespace or f"private/{board.source}/langgraph"
            return call(CheckpointStore(Blobs(board, namespace), self.serde))

        return self._connection.submit(with_store)

    def _run(self, call: StoreCall[T]) -> T:
        return self._submit(call).result()

    def _arun(self, call: StoreCall[T]) -> Awaitable[T]:
        return asyncio.wrap_future(self._submit(call))

    def get_next_version(self, current: str | int | float | None, channel: None = None) -> str:
        # The random part keeps apart the values of two forks from one checkpoint.
        number = int(str(current or 0).partition(".")[0]) + 1
        return f"{number:032}.{os.urandom(8).hex()}"

    def get_tuple(self, config: RunnableConfig) -> CheckpointTuple | None:
        saved = self._run(lambda store: store.get(CheckpointRef.of(config)))
        return interrupts.resume(self, config, saved)

    async def aget_tuple(self, config: RunnableConfig) -> CheckpointTuple | None:
        saved = await self._arun(lambda store: store.get(CheckpointRef.of(config)))
        return await interrupts.aresume(self, config, saved)

    def _pager(
        self,
        config: RunnableConfig | None,
        filter: dict[str, Any] | None,
        before: RunnableConfig | None,
    ) -> StoreCall[CheckpointTuple | None]:
        """Returns a call that fetches the listing's next checkpoint each time it is run."""
        given = (config or {}).get("configurable", {})
        ref = CheckpointRef.of(config) if config and given.get("thread_id") is not None else None
        found: AsyncIterator[CheckpointTuple] | None = None

        async def fetch_next(store: CheckpointStore) -> CheckpointTuple | None:
            nonlocal found
            if found is None:
                last = get_checkpoint_id(before) if before else None
                found = store.search(ref, given.get("checkpoint_ns") is None, filter or {}, last)
            return await anext(found, None)

        return fetch_next

    def list(
        self,
        config: RunnableConfig | None,
        *,
        filter: dict[str, Any] | None = None,
        before: RunnableConfig | None = None,
        limit: int | None = None,
    ) -> Iterator[CheckpointTuple]:
        fetch_next = self._pager(config, filter, before)
        for _ in itertools.count() if limit is None else range(limit):
            if (found := self._run(fetch_next)) is None:
                return
            yield found

    async def alist(
        self,
        config: RunnableConfig | None,
        *,
        filter: dict[str, Any] | None = None,
        before: RunnableConfig | None = None,
        limit: int | None = None,
    ) -> AsyncIterator[CheckpointTuple]:
        fetch_next = self._pager(config, filter, before)
        for _ in itertools.count() if limit is None else range(limit):
            if (found := await self._arun(fetch_next)) is None:
                return
            yield found

    def _flush(self, write: write_batcher.PendingWrite) -> Future[None]:
        if batch := self._batcher.take_batch(write):
            request = self._submit(partial(write_batcher.store_batch, batch))
            request.add_done_callback(partial(write_batcher.propagate_failure, batch))
        return write.stored

    def _put(
        self,
        config: RunnableConfig,
        checkpoint: Checkpoint,
        metadata: CheckpointMetadata,
        changed: ChannelVersions,
    ) -> Future[None]:
        metadata = get_checkpoint_metadata(config, metadata)
        parent = CheckpointRef.of(config)
        change = checkpoint_change(self.serde, parent, checkpoint, metadata, changed)
        return self._flush(self._batcher.add(change))

    def put(
        self,
        config: RunnableConfig,
        checkpoint: Checkpoint,
        metadata: CheckpointMetadata,
        new_versions: ChannelVersions,
    ) -> RunnableConfig:
        self._put(config, checkpoint, metadata, new_versions).result()
        return CheckpointRef.of(config).at(checkpoint["id"]).config

    async def aput(
        self,
        config: RunnableConfig,
        checkpoint: Checkpoint,
        metadata: CheckpointMetadata,
        new_versions: ChannelVersions,
    ) -> RunnableConfig:
        await asyncio.wrap_future(self._put(config, checkpoint, metadata, new_versions))
        return CheckpointRef.of(config).at(checkpoint["id"]).config

    def _add_writes(
        self, ref: CheckpointRef, writes: Sequence[tuple[str, Any]], task_id: str, task_path: str
    ) -> write_batcher.PendingWrite:
        change = writes_change(self.serde, ref, writes, task_id, task_path)
        if self._approvals:
            interrupts.note(self, ref, writes, task_id)
        return self._batcher.add(change)

    def put_writes(
        self,
        config: RunnableConfig,
        writes: Sequence[tuple[str, Any]],
        task_id: str,
        task_path: str = "",
    ) -> None:
        write = self._add_writes(CheckpointRef.of(config), writes, task_id, task_path)
        try:
            write.stored.result(write_batcher.FLUSH_DELAY)
        except TimeoutError:
            self._flush(write).result()

    async def aput_writes(
        self,
        config: RunnableConfig,
        writes: Sequence[tuple[str, Any]],
        task_id: str,
        task_path: str = "",
    ) -> None:
        write = self._add_writes(CheckpointRef.of(config), writes, task_id, task_path)
        timer = asyncio.get_running_loop().call_later(write_batcher.FLUSH_DELAY, self._flush, write)
        await asyncio.wrap_future(write.stored)
        timer.cancel()

    def get_delta_channel_history(
        self, *, config: RunnableConfig, channels: Sequence[str]
    ) -> Mapping[str, Any]:
        ref = CheckpointRef.of(config)
        return self._run(lambda store: store.channel_history(ref, channels))

    async def aget_delta_channel_history(
        self, *, config: RunnableConfig, channels: Sequence[str]
    ) -> Mapping[str, Any]:
        ref = CheckpointRef.of(config)
        return await self._arun(lambda store: store.channel_history(ref, channels))

    def _prune(self, thread_ids: Sequence[str], strategy: str) -> StoreCall[None]:
        ids = _ids(thread_ids)
        if strategy == "delete":
            return lambda store: store.delete(ids)
        if strategy == "keep_latest":
            return lambda store: store.keep_latest(ids)
        raise InvalidInput('strategy must be "keep_latest" or "delete".', field="strategy")

    def prune(self, thread_ids: Sequence[str], *, strategy: str = "keep_latest") -> None:
        self._run(self._prune(thread_ids, strategy))

    async def aprune(self, thread_ids: Sequence[str], *, strategy: str = "keep_latest") -> None:
        await self._arun(self._prune(thread_ids, strategy))

    def delete_thread(self, thread_id: str) -> None:
        self.prune([thread_id], strategy="delete")

    async def adelete_thread(self, thread_id: str) -> None:
        await self.aprune([thread_id], strategy="delete")

    def delete_for_runs(self, run_ids: Sequence[str]) -> None:
        self._run(lambda store: store.delete_runs(_ids(run_ids)))

    async def adelete_for_runs(self, run_ids: Sequence[str]) -> None:
        await self._arun(lambda store: store.delete_runs(_ids(run_ids)))

    def copy_thread(self, source_thread_id: str, target_thread_id: str) -> None:
        self._run(lambda store: store.copy(source_thread_id, target_thread_id))

    async def acopy_thread(self, source_thread_id: str, target_thread_id: str) -> None:
        await self._arun(lambda store: store.copy(source_thread_id, target_thread_id))


def _ids(given: Sequence[object]) -> set[str]:
    """A bare string is one id, not a sequence of characters."""
    return {given} if isinstance(given, str) else set(map(str, given))
