"""The check that every request which names a run passes through.

An operation needs the right to read the run, unless it is listed here.
"""

from collections.abc import Awaitable, Callable
from typing import Any

from blackboard.model.errors import NotFound
from blackboard.model.operations.base import Write
from blackboard.model.operations.runs.access import GrantRun
from blackboard.model.operations.runs.control import CancelRun, PauseRun, ResumeRun, SendSignal
from blackboard.model.operations.runs.execution import EndAction
from blackboard.model.operations.runs.leases import LeasedRunFields, TakeRun
from blackboard.server.context import Call
from namespaces.stores.runs import access

Handler = Callable[[Call, Any], Awaitable[Any]]

_CHECKED_BY_SCRIPT = (TakeRun, GrantRun)
_ALLOWED_UNREAD = (PauseRun, ResumeRun, CancelRun)
"""Any operator may stop a run. `summary_of` leaves the private parts out of the reply."""


def guarded(handler: Handler, call: Call, request: Any) -> Awaitable[Any]:
    """Calls the handler if the caller may use `request.run`. Raises `Forbidden`."""
    if isinstance(request, LeasedRunFields):
        # A lease comes only from `take_run`, so a step needs no further round trip.
        return (
            handler(call, request) if request.lease else _checked(handler, call, request, "enter")
        )
    if request.run is None or isinstance(request, _CHECKED_BY_SCRIPT + _ALLOWED_UNREAD):
        return handler(call, request)
    if isinstance(request, EndAction):
        return _checked_if_not_found(handler, call, request)
    return _checked(handler, call, request, "signal" if isinstance(request, SendSignal) else "read")


async def _checked(handler: Handler, call: Call, request: Any, use: access.Use) -> Any:
    await access.require(call.board, call.rights, request.run, use)
    result = await handler(call, request)
    if not isinstance(request, Write):
        # The run may have become private while it was read.
        await access.require(call.board, call.rights, request.run, use)
    return result


async def _checked_if_not_found(handler: Handler, call: Call, request: EndAction) -> Any:
    """The attempt's token is the proof. Without it, a caller must not learn which actions exist."""
    try:
        return await handler(call, request)
    except NotFound:
        await access.require(call.board, call.rights, request.run, "enter")
        raise
