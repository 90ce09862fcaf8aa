"""Who is let in, and on which board. Every transport asks here."""

from urllib.parse import unquote

from starlette.datastructures import Headers

from blackboard.model.errors import Forbidden
from blackboard.model.operations.sessions import Hello
from blackboard.server import auth
from blackboard.server.calls import Call
from blackboard.server.gateway import Gateway, GatewaySettings
from namespaces.store import BoardStore


def allows_origin(gateway: Gateway, headers: Headers) -> bool:
    origins = gateway.settings.section(GatewaySettings).origins
    return auth.origin_allowed(headers.get("origin"), headers.get("host"), origins)


async def admit(gateway: Gateway, hello: Hello, secret: str | None) -> Call:
    caller = await auth.identify(gateway.link, secret, hello.name)
    auth.require_board(caller.token, hello.board)
    return Call(gateway, BoardStore(gateway.link, hello.board), caller)


async def admit_request(gateway: Gateway, headers: Headers, board: str) -> Call:
    """For an HTTP request, which has in its headers what a websocket says in its hello."""
    if not allows_origin(gateway, headers):
        raise Forbidden("Pages of this origin may not call. Add it to gateway.origins.")
    name = headers.get("blackboard-name")
    hello = Hello.parse({"board": board, "name": name and unquote(name)}, gateway.limits)
    return await admit(gateway, hello, auth.bearer(headers.get("authorization")))
