"""The websocket that agents and the console connect to."""

from starlette.routing import BaseRoute, WebSocketRoute
from starlette.websockets import WebSocket

from blackboard.model import wire
from blackboard.server.services import Services
from blackboard.server.session import converse


def routes(services: Services) -> list[BaseRoute]:
    async def endpoint(websocket: WebSocket) -> None:
        await converse(services, websocket)

    return [WebSocketRoute(wire.PATH, endpoint)]
