"""Reading events by polling, for callers that cannot receive pushes."""

import time

import anyio

from blackboard.model.operations.events import Events, ReadEvents
from blackboard.server.context import Call
from blackboard.server.event_fanout import position_after
from blackboard.server.router import Router

router = Router()

_MAX_WAIT = 60
_SCAN_TIMEOUT = 1


@router.handles(ReadEvents)
async def read_events(call: Call, request: ReadEvents) -> Events:
    position, started = await position_after(call.board, request.after), time.monotonic()
    fanout = call.services.event_fanout
    with fanout.reader(call.board, position, request.filter(), call.rights) as reader:
        items = await reader.next(wait=False)
        while items == [] and time.monotonic() - started < _SCAN_TIMEOUT:
            items = await reader.next(wait=False)
        with anyio.move_on_after(min(request.wait, _MAX_WAIT)):
            while not items and request.wait:
                items = await reader.next()
        return Events(events=[item.event for item in items or ()], cursor=reader.position.cursor)
