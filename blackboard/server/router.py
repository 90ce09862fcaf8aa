"""Routes a request to its handler, for every transport."""

import logging
from collections.abc import Awaitable, Callable, Generator
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from blackboard.model.errors import BlackboardError, InternalError, UnknownOperation
from blackboard.model.operations.base import Request
from blackboard.server.context import Call
from blackboard.server.metrics import Metrics
from blackboard.server.run_guard import guarded

logger = logging.getLogger("blackboard.gateway")
T = TypeVar("T")
H = TypeVar("H", bound=Callable[..., Awaitable[Any]])


@dataclass(frozen=True, slots=True)
class InOrder(Generic[T]):
    """A result whose start may pause, and must end before the connection's next request starts."""

    start: Awaitable[Awaitable[T]]

    def __await__(self) -> Generator[Any, None, T]:
        return (yield from (yield from self.start.__await__()).__await__())


class Json(bytes):
    """A result that its handler has encoded, to save building its model."""


def encode_result(request: Request[Any], result: Any) -> bytes:
    return result if type(result) is Json else request.operation.result.dump_json(result)


class Router:
    """Maps operations to their handlers. It starts with those of the routers that it is given."""

    def __init__(self, *included: "Router") -> None:
        self.requests: dict[str, type[Request[Any]]] = {}
        self._handlers: dict[str, Callable[..., Awaitable[Any]]] = {}
        self._names_a_run: set[str] = set()
        for router in included:
            for name, request in router.requests.items():
                self.handles(request)(router._handlers[name])

    def handles(self, request: type[Request[Any]]) -> Callable[[H], H]:
        """Adds `handler(call, request)`. Permission, limits and rate are checked before it runs."""

        def add(handler: H) -> H:
            name = request.operation.name
            if name in self.requests:
                raise TypeError(f"two operations are named {name}")
            self.requests[name], self._handlers[name] = request, handler
            if "run" in request.model_fields:
                self._names_a_run.add(name)
            return handler

        return add

    async def begin(
        self, call: Call, method: str, params: Any
    ) -> tuple[Request[Any], Awaitable[Any]]:
        """Checks a request and calls its handler. Await the second part for the result."""
        if (request_type := self.requests.get(method)) is None:
            raise UnknownOperation(
                f"There is no operation {method[:80]!r}. Check its spelling, or upgrade the server."
            )
        call.services.metrics.requests_by_operation[method] += 1
        call.caller.rights.require(request_type.operation.permission, method)
        request = request_type.parse(params, call.services.limits)
        if request_type.operation.is_write:
            call.services.rate_limiter.spend(call.caller.token.id, request.writes())
        if method in self._names_a_run:
            return request, guarded(self._handlers[method], call, request)
        result = self._handlers[method](call, request)
        return request, await result.start if isinstance(result, InOrder) else result


def as_client_error(error: Exception, method: str, metrics: Metrics) -> BlackboardError:
    """Returns the error to send to the caller, and counts it. An unexpected one is logged."""
    if not isinstance(error, BlackboardError):
        logger.error("The operation %s failed", method, exc_info=error)
        error = InternalError(f"The server failed in {method}. Its log has the cause.")
    metrics.errors_by_code[error.code] += 1
    return error
