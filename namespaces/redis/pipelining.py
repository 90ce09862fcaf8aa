"""The queue of commands for one node. Those that wait together share a round trip and an fsync."""

import asyncio
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from redis import exceptions

from namespaces.redis.connection import Command, NodeConnection
from namespaces.redis.replicas import Replicas
from namespaces.redis.scripts import Script

_MOST_COMMANDS = 512
_REPLY_SECONDS = 20


@dataclass(slots=True)
class QueuedCommand:
    """A command on its way."""

    command: Command
    reply: asyncio.Future[Any]
    writes: bool
    script: Script | None = None
    """To send whole, if Redis does not know it by name."""
    asking: bool = False
    """It goes to a node that is importing its slot."""
    detours: int = 0


Deliver = Callable[[list[QueuedCommand], list[Any], float], None]
"""Gets parcels, the result or the error of each, and the seconds that the round trip took."""


class Pipeline:
    def __init__(self, deliver: Deliver, replicas: Replicas | None) -> None:
        self.queued: deque[QueuedCommand] = deque()
        self._deliver = deliver
        self._replicas = replicas
        self._patience = _REPLY_SECONDS + (replicas.timeout if replicas else 0)
        self._idle: list[asyncio.Future[None]] = []
        self._waking = False
        self._loop = asyncio.get_running_loop()

    def put(self, parcel: QueuedCommand) -> None:
        self.queued.append(parcel)
        self._wake_a_lane()

    def _wake_a_lane(self) -> None:
        if self._idle and not self._waking:
            turn = self._idle.pop()
            if not turn.done():
                self._waking = True
                turn.set_result(None)

    async def serve(self, lane: NodeConnection) -> None:
        try:
            while True:
                if not self.queued:
                    self._idle.append(turn := self._loop.create_future())
                    await turn
                    self._waking = False
                    continue
                taken = [
                    self.queued.popleft() for _ in range(min(len(self.queued), _MOST_COMMANDS))
                ]
                if self.queued:
                    self._wake_a_lane()
                await self._carry(lane, taken)
        finally:
            await lane.close()

    async def _carry(self, lane: NodeConnection, parcels: list[QueuedCommand]) -> None:
        began = self._loop.time()
        outcome: list[Any] | Exception = exceptions.ConnectionError("its primary has changed")
        try:
            async with asyncio.timeout(self._patience):
                outcome = await self._exchange(lane, parcels)
        except Exception as error:
            # Even an argument that cannot be packed must not end the lane.
            outcome = error
            await lane.close()
        finally:
            results = outcome if isinstance(outcome, list) else [outcome] * len(parcels)
            self._deliver(parcels, results, self._loop.time() - began)

    async def _exchange(self, lane: NodeConnection, parcels: list[QueuedCommand]) -> list[Any]:
        commands: list[Command] = []
        places = []
        for parcel in parcels:
            if parcel.asking:
                commands.append(("ASKING",))
            places.append(len(commands))
            commands.append(parcel.command)
        if self._replicas is None:
            replies = await lane.exchange(commands)
        else:
            replies = await self._replicas.exchange(lane, commands)
        return [replies[place] for place in places]
