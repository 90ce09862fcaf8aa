"""Liveness and readiness probes, and metrics. Only metrics need a token: they name boards."""

from secrets import compare_digest

from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response

from blackboard.model.errors import BlackboardError
from blackboard.model.rights import Permission
from blackboard.server import auth
from blackboard.server.services import Services

_PROMETHEUS_TEXT = "text/plain; version=0.0.4; charset=utf-8"


async def liveness(request: Request) -> Response:
    return PlainTextResponse("ok\n")


async def readiness(services: Services, request: Request) -> Response:
    if problem := await services.readiness.problem():
        return PlainTextResponse(problem + "\n", 503)
    return PlainTextResponse("ok\n")


async def metrics(services: Services, metrics_token: str | None, request: Request) -> Response:
    secret, boards = auth.bearer(request.headers.get("authorization")), list[str]()
    try:
        # The metrics token is checked without Redis, so it still works when Redis is down.
        if not (secret and compare_digest(secret.encode(), (metrics_token or "").encode())):
            caller = await auth.identify(services.redis, secret)
            caller.rights.require(Permission.INSPECT, "metrics")
            boards = caller.token.boards
        return Response(await services.metrics.text(boards), media_type=_PROMETHEUS_TEXT)
    except BlackboardError as error:
        challenge = {"WWW-Authenticate": "Bearer"} if error.status == 401 else None
        return PlainTextResponse(error.message + "\n", error.status, challenge)
