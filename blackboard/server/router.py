"""From a request's name and arguments to its handler. Every transport comes through here."""

import logging
from collections import Counter
from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

from blackboard.model.discovery import modules_of
from blackboard.model.errors import BlackboardError, InternalError, UnknownOperation
from blackboard.model.operations.base import Request, Write
from blackboard.server.context import Call

logger = logging.getLogger("blackboard.gateway")
H = TypeVar("H", bound=Callable[..., Awaitable[Any]])

REQUESTS: Counter[str] = Counter()
"""By operation, for metrics."""
ERRORS: Counter[str] = Counter()
"""By code."""

_HANDLERS: dict[str, tuple[type[Request[Any]], Callable[..., Awaitable[Any]]]] = {}


def handles(request: type[Request[Any]]) -> Callable[[H], H]:
    """Enters `handler(call, request)`. Permission, limits and rate are checked before it runs."""

    def enter(handler: H) -> H:
        _HANDLERS[request.operation.name] = request, handler
        return handler

    return enter


def load_handlers() -> dict[str, type[Request[Any]]]:
    """The operations that work on any transport, by name."""
    modules_of("blackboard.server.handlers")
    return {name: request for name, (request, _) in _HANDLERS.items()}


def begin(call: Call, method: str, params: Any) -> tuple[Request[Any], Awaitable[Any]]:
    """Checks a request and hands it to its handler. Await the second part for the result."""
    if method not in _HANDLERS:
        raise UnknownOperation(
            f"There is no operation {method[:80]!r}. Check its spelling, or upgrade the server."
        )
    REQUESTS[method] += 1
    kind, handler = _HANDLERS[method]
    call.caller.rights.require(kind.operation.permission, method)
    request = kind.parse(params, call.services.limits)
    if isinstance(request, Write):
        call.services.rates.spend(call.caller.token.id, request.writes())
    return request, handler(call, request)


def as_client_error(error: Exception, method: str) -> BlackboardError:
    """What the caller is told. Anything unexpected is logged here."""
    if not isinstance(error, BlackboardError):
        logger.error("The operation %s failed", method, exc_info=error)
        error = InternalError(f"The server failed in {method}. Its log has the cause.")
    ERRORS[error.code] += 1
    return error
