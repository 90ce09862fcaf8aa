"""LangGraph's checkpointer. Each call is made once as work on `Threads`, and has two faces."""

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
from blackboard.integrations.langgraph import carpool
from blackboard.integrations.langgraph.layout import Place, checkpoint_change, writes_change
from blackboard.integrations.langgraph.threads import Threads
from blackboard.integrations.shared_connection import Connected, SharedConnection, Work

T = TypeVar("T")


class BlackboardSaver(Connected, BaseCheckpointSaver[str]):
    """Keeps a graph's checkpoints on a board, for `invoke` and `ainvoke` alike.

    `board`, `name`, `url` and `token` are as for `connect`; it connects on first use. Threads are
    kept in `namespace`, by default `private/NAME/langgraph`. A call returns once its change is on
    disk. A checkpoint past `limits.graph_checkpoint_bytes` raises `LimitExceeded`.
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
    ) -> None:
        super().__init__(serde=serde)
        self._board = SharedConnection(board, name, url, token)
        self._namespace = namespace
        self._carpool = carpool.Carpool()

    def _work(self, work: Callable[[Threads], Awaitable[T]]) -> Work[T]:
        def on(board: Board) -> Awaitable[T]:
            namespace = self._namespace or f"private/{board.source}/langgraph"
            return work(Threads(Blobs(board, namespace), self.serde))

        return on

    def get_next_version(self, current: str | int | float | None, channel: None = None) -> str:
        # The random part keeps apart the values of two forks from one checkpoint.
        number = int(str(current or 0).partition(".")[0]) + 1
        return f"{number:032}.{os.urandom(8).hex()}"

    def _get(self, config: RunnableConfig) -> Work[CheckpointTuple | None]:
        return self._work(lambda threads: threads.get(Place.of(config)))

    def get_tuple(self, config: RunnableConfig) -> CheckpointTuple | None:
        return self._board.run(self._get(config))

    async def aget_tuple(self, config: RunnableConfig) -> CheckpointTuple | None:
        return await self._board.arun(self._get(config))

    def _next_of(
        self,
        config: RunnableConfig | None,
        filter: dict[str, Any] | None,
        before: RunnableConfig | None,
    ) -> Work[CheckpointTuple | None]:
        """Work that gives one more checkpoint of a listing each time it is run."""
        given = (config or {}).get("configurable", {})
        place = Place.of(config) if config and given.get("thread_id") is not None else None
        found: AsyncIterator[CheckpointTuple] | None = None

        async def step(threads: Threads) -> CheckpointTuple | None:
            nonlocal found
            if found is None:
                last = get_checkpoint_id(before) if before else None
                found = threads.search(
                    place, given.get("checkpoint_ns") is None, filter or {}, last
                )
            return await anext(found, None)

        return self._work(step)

    def list(
        self,
        config: RunnableConfig | None,
        *,
        filter: dict[str, Any] | None = None,
        before: RunnableConfig | None = None,
        limit: int | None = None,
    ) -> Iterator[CheckpointTuple]:
        step = self._next_of(config, filter, before)
        for _ in itertools.count() if limit is None else range(limit):
            if (found := self._board.run(step)) is None:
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
        step = self._next_of(config, filter, before)
        for _ in itertools.count() if limit is None else range(limit):
            if (found := await self._board.arun(step)) is None:
                return
            yield found

    def _depart(self, driver: carpool.Rider) -> Future[None]:
        if riders := self._carpool.leave_with(driver):
            trip = self._board.submit(self._work(lambda threads: carpool.store(threads, riders)))
            trip.add_done_callback(partial(carpool.strand, riders))
        return driver.stored

    def _put(
        self,
        config: RunnableConfig,
        checkpoint: Checkpoint,
        metadata: CheckpointMetadata,
        changed: ChannelVersions,
    ) -> Future[None]:
        metadata = get_checkpoint_metadata(config, metadata)
        change = checkpoint_change(self.serde, Place.of(config), checkpoint, metadata, changed)
        return self._depart(self._carpool.join(change))

    def put(
        self,
        config: RunnableConfig,
        checkpoint: Checkpoint,
        metadata: CheckpointMetadata,
        new_versions: ChannelVersions,
    ) -> RunnableConfig:
        self._put(config, checkpoint, metadata, new_versions).result()
        return Place.of(config).at(checkpoint["id"]).config

    async def aput(
        self,
        config: RunnableConfig,
        checkpoint: Checkpoint,
        metadata: CheckpointMetadata,
        new_versions: ChannelVersions,
    ) -> RunnableConfig:
        await asyncio.wrap_future(self._put(config, checkpoint, metadata, new_versions))
        return Place.of(config).at(checkpoint["id"]).config

    def put_writes(
        self,
        config: RunnableConfig,
        writes: Sequence[tuple[str, Any]],
        task_id: str,
        task_path: str = "",
    ) -> None:
        change = writes_change(self.serde, Place.of(config), writes, task_id, task_path)
        rider = self._carpool.join(change)
        try:
            rider.stored.result(carpool.WAIT_SECONDS)
        except TimeoutError:
            self._depart(rider).result()

    async def aput_writes(
        self,
        config: RunnableConfig,
        writes: Sequence[tuple[str, Any]],
        task_id: str,
        task_path: str = "",
    ) -> None:
        change = writes_change(self.serde, Place.of(config), writes, task_id, task_path)
        rider = self._carpool.join(change)
        timer = asyncio.get_running_loop().call_later(carpool.WAIT_SECONDS, self._depart, rider)
        await asyncio.wrap_future(rider.stored)
        timer.cancel()

    def _history(self, config: RunnableConfig, channels: Sequence[str]) -> Work[dict[str, Any]]:
        return self._work(lambda threads: threads.channel_history(Place.of(config), channels))

    def get_delta_channel_history(
        self, *, config: RunnableConfig, channels: Sequence[str]
    ) -> Mapping[str, Any]:
        return self._board.run(self._history(config, channels))

    async def aget_delta_channel_history(
        self, *, config: RunnableConfig, channels: Sequence[str]
    ) -> Mapping[str, Any]:
        return await self._board.arun(self._history(config, channels))

    def _prune(self, thread_ids: Sequence[str], strategy: str) -> Work[None]:
        ids = _ids(thread_ids)
        if strategy == "delete":
            return self._work(lambda threads: threads.delete(ids))
        if strategy == "keep_latest":
            return self._work(lambda threads: threads.keep_latest(ids))
        raise InvalidInput('strategy must be "keep_latest" or "delete".', field="strategy")

    def prune(self, thread_ids: Sequence[str], *, strategy: str = "keep_latest") -> None:
        self._board.run(self._prune(thread_ids, strategy))

    async def aprune(self, thread_ids: Sequence[str], *, strategy: str = "keep_latest") -> None:
        await self._board.arun(self._prune(thread_ids, strategy))

    def delete_thread(self, thread_id: str) -> None:
        self.prune([thread_id], strategy="delete")

    async def adelete_thread(self, thread_id: str) -> None:
        await self.aprune([thread_id], strategy="delete")

    def delete_for_runs(self, run_ids: Sequence[str]) -> None:
        self._board.run(self._work(lambda threads: threads.delete_runs(_ids(run_ids))))

    async def adelete_for_runs(self, run_ids: Sequence[str]) -> None:
        await self._board.arun(self._work(lambda threads: threads.delete_runs(_ids(run_ids))))

    def _copy(self, source: str, target: str) -> Work[None]:
        return self._work(lambda threads: threads.copy(source, target))

    def copy_thread(self, source_thread_id: str, target_thread_id: str) -> None:
        self._board.run(self._copy(source_thread_id, target_thread_id))

    async def acopy_thread(self, source_thread_id: str, target_thread_id: str) -> None:
        await self._board.arun(self._copy(source_thread_id, target_thread_id))


def _ids(given: Sequence[object]) -> set[str]:
    """One string stands for itself, not for its letters."""
    return {given} if isinstance(given, str) else set(map(str, given))
