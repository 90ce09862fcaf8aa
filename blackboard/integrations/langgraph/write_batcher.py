"""Stores a step's writes in one request with the checkpoint that follows them.

A graph stores a task's writes and, a moment later, its checkpoint, from different threads or
tasks. Writes wait for that moment, so that a step costs one round trip and one fsync, not two.
No caller returns before its own change is on disk.
"""

import threading
from concurrent.futures import Future

from blackboard import BlackboardError, InvalidInput
from blackboard.integrations.langgraph.checkpoints import CheckpointStore
from blackboard.integrations.langgraph.layout import BlobWrite

FLUSH_DELAY = 0.003
_MAX_BATCH = 64


class PendingWrite:
    def __init__(self, change: BlobWrite) -> None:
        self.change = change
        self.stored: Future[None] = Future()
        # A running future cannot be cancelled, so one caller cannot break the batch for the rest.
        self.stored.set_running_or_notify_cancel()


class WriteBatcher:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._pending: list[PendingWrite] = []

    def add(self, change: BlobWrite) -> PendingWrite:
        with self._lock:
            self._pending.append(write := PendingWrite(change))
        return write

    def take_batch(self, last: PendingWrite) -> list[PendingWrite]:
        """Removes a batch that ends with `last`. It is empty if another batch has taken `last`."""
        with self._lock:
            if last not in self._pending:
                return []
            self._pending.remove(last)
            batch, self._pending = self._pending[:_MAX_BATCH], self._pending[_MAX_BATCH:]
        return [*batch, last]


async def store_batch(batch: list[PendingWrite], store: CheckpointStore) -> None:
    merged = BlobWrite({}, {}, [])
    for write in batch:
        merged.blobs.update(write.change.blobs)
        merged.unchanged.update(write.change.unchanged)
        merged.if_absent.extend(write.change.if_absent)
    if len(batch) > 1 and len(merged.blobs) == sum(len(write.change.blobs) for write in batch):
        try:
            await store.put(merged)
        except InvalidInput:
            pass  # Nothing was written. Sent one at a time, the error reaches the right caller.
        else:
            for write in batch:
                write.stored.set_result(None)
            return
    for write in batch:
        try:
            await store.put(write.change)
        except BlackboardError as error:
            write.stored.set_exception(error)
        else:
            write.stored.set_result(None)


def propagate_failure(batch: list[PendingWrite], request: Future[None]) -> None:
    """Gives each caller the error of a whole batch, such as a server that cannot be reached."""
    if (error := request.exception()) is not None:
        for write in batch:
            if not write.stored.done():
                write.stored.set_exception(error)
