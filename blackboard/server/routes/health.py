"""Health checks, which need no token."""

from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import BaseRoute, Route

from blackboard.server.gateway import Gateway


def routes(gateway: Gateway) -> list[BaseRoute]:
    async def alive(request: Request) -> Response:
        return PlainTextResponse("ok\n")

    return [Route("/healthz", alive)]
