"""Reading events by request, for callers that cannot take pushes."""

import time

import anyio

from blackboard.model.operations.events import Events, ReadEvents
from blackboard.server.context import Call
from blackboard.server.event_fanout import EventFanout, position_after
from blackboard.server.router import Router

router = Router()

_LONGEST_WAIT = 60
_SCAN_SECONDS = 1


@router.handles(ReadEvents)
async def read_events(call: Call, request: ReadEvents) -> Events:
    place, began = await position_after(call.board, request.after), time.monotonic()
    feed = call.services.service(EventFanout)
    with feed.reader(call.board, place, request.filter(), call.rights) as reader:
        items = await reader.next(wait=False)
        while items == [] and time.monotonic() - began < _SCAN_SECONDS:
            items = await reader.next(wait=False)
        with anyio.move_on_after(min(request.wait, _LONGEST_WAIT)):
            while not items and request.wait:
                items = await reader.next()
        return Events(events=[item.event for item in items or ()], cursor=reader.place.cursor)
