"""Liveness and readiness, which need no token, and metrics, which name boards and so do."""

from secrets import compare_digest

from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import BaseRoute, Route

from blackboard.model.errors import BlackboardError
from blackboard.model.rights import Permission
from blackboard.server import auth
from blackboard.server.metrics import Metrics
from blackboard.server.services import Services

_EXPOSITION = "text/plain; version=0.0.4; charset=utf-8"


def routes(services: Services) -> list[BaseRoute]:
    metrics = services.service(Metrics)

    async def alive(request: Request) -> Response:
        return PlainTextResponse("ok\n")

    async def ready(request: Request) -> Response:
        if await metrics.redis_answers():
            return PlainTextResponse("ok\n")
        return PlainTextResponse("Redis does not answer.\n", 503)

    async def expose(request: Request) -> Response:
        secret, boards = auth.bearer(request.headers.get("authorization")), list[str]()
        try:
            # The metrics token is known without Redis, so it works when it is needed most.
            if not (secret and compare_digest(secret.encode(), (metrics.token or "").encode())):
                caller = await auth.identify(services.redis, secret)
                caller.rights.require(Permission.INSPECT, "metrics")
                boards = caller.token.boards
            return Response(await metrics.text(boards), media_type=_EXPOSITION)
        except BlackboardError as error:
            challenge = {"WWW-Authenticate": "Bearer"} if error.status == 401 else None
            return PlainTextResponse(error.message + "\n", error.status, challenge)

    return [Route("/healthz", alive), Route("/readyz", ready), Route("/metrics", expose)]
