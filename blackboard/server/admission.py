"""Authenticates a connection or a request and selects its board, for every transport."""

from urllib.parse import unquote

from starlette.datastructures import Headers

from blackboard.model.errors import Forbidden
from blackboard.model.operations.session import Hello
from blackboard.server import auth
from blackboard.server.context import Call
from blackboard.server.services import Services
from namespaces.board_store import BoardStore


def allows_origin(services: Services, headers: Headers) -> bool:
    origins = services.settings.gateway.origins
    return auth.origin_allowed(headers.get("origin"), headers.get("host"), origins)


async def admit(services: Services, hello: Hello, secret: str | None) -> Call:
    caller = await auth.identify(services.redis, secret, hello.name)
    auth.require_board(caller.token, hello.board)
    return Call(services, BoardStore(services.redis, hello.board), caller)


async def admit_request(services: Services, headers: Headers, board: str) -> Call:
    """Admits an HTTP request, whose headers carry what a websocket sends in `hello`."""
    if not allows_origin(services, headers):
        raise Forbidden("Pages of this origin may not call. Add it to gateway.origins.")
    name = headers.get("blackboard-name")
    hello = Hello.parse({"board": board, "name": name and unquote(name)}, services.limits)
    return await admit(services, hello, auth.bearer(headers.get("authorization")))
