"""Advancing a sandbox's clock. On a real board that would fire timers and expire records."""

from datetime import datetime

from blackboard.model.errors import Forbidden
from blackboard.model.operations.sandbox import AdvanceClock
from blackboard.server.context import Call
from blackboard.server.router import Router
from namespaces.stores import sandbox

router = Router()


@router.handles(AdvanceClock)
async def advance_clock(call: Call, request: AdvanceClock) -> datetime:
    if not call.services.settings.sandbox.clock:
        raise Forbidden("Only a sandbox's clock can be moved. Use blackboard.testing.sandbox.")
    return await sandbox.advance(call.board, call.write_header(request), request.seconds)
