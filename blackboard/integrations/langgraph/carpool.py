"""Lets a step's writes travel with the checkpoint that follows them.

A graph stores a task's writes and, a moment later, its checkpoint, from different threads or
tasks. Writes wait that moment, so that a step costs one round trip and one fsync in place of two.
Nobody is answered before what they gave is on disk.
"""

import threading
from concurrent.futures import Future
from dataclasses import dataclass, field

from blackboard import BlackboardError, InvalidInput
from blackboard.integrations.langgraph.layout import Change
from blackboard.integrations.langgraph.threads import Threads

WAIT_SECONDS = 0.003
_SEATS = 64


@dataclass(eq=False)
class Rider:
    change: Change
    stored: Future[None] = field(default_factory=Future)

    def __post_init__(self) -> None:
        # A caller who gives up does not take the others' trip with it.
        self.stored.set_running_or_notify_cancel()


class Carpool:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._waiting: list[Rider] = []

    def join(self, change: Change) -> Rider:
        rider = Rider(change)
        with self._lock:
            self._waiting.append(rider)
        return rider

    def leave_with(self, driver: Rider) -> list[Rider]:
        """Those who go now, the driver last; nobody if the driver has gone with another."""
        with self._lock:
            if driver not in self._waiting:
                return []
            self._waiting.remove(driver)
            riders, self._waiting = self._waiting[:_SEATS], self._waiting[_SEATS:]
        return [*riders, driver]


async def store(threads: Threads, riders: list[Rider]) -> None:
    together = Change({}, {}, [])
    for rider in riders:
        together.blobs.update(rider.change.blobs)
        together.unchanged.update(rider.change.unchanged)
        together.if_absent.extend(rider.change.if_absent)
    if len(riders) > 1 and len(together.blobs) == sum(len(r.change.blobs) for r in riders):
        try:
            await threads.put(together)
        except InvalidInput:
            pass  # Nothing was written. One at a time, the refusal reaches the right caller.
        else:
            for rider in riders:
                rider.stored.set_result(None)
            return
    for rider in riders:
        try:
            await threads.put(rider.change)
        except BlackboardError as error:
            rider.stored.set_exception(error)
        else:
            rider.stored.set_result(None)


def strand(riders: list[Rider], trip: Future[None]) -> None:
    """Passes on the failure of a whole trip, such as a server that cannot be reached."""
    if (error := trip.exception()) is not None:
        for rider in riders:
            if not rider.stored.done():
                rider.stored.set_exception(error)
