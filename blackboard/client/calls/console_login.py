"""URLs that open the web console already signed in."""

import getpass
from collections.abc import Sequence
from typing import Literal
from urllib.parse import quote

from blackboard.client.board import Board
from blackboard.model import wire
from blackboard.model.errors import InvalidInput
from blackboard.model.operations.console_login import CreateSignInCode


async def console_address(
    board: Board,
    page: str = "conflicts",
    *,
    name: str | None = None,
    role: Literal["viewer", "operator"] | None = None,
    read: Sequence[str] = (),
) -> str:
    """An address that signs one browser in. The code is in the fragment, which no server logs.

    An admin signs in as `name`, or else under their login name, so that rulings name a person.
    """
    connection = board._connection
    if name is None and connection.welcome.role == "admin":
        name = _login_name()
    sign_in = await connection.call(CreateSignInCode.of(name=name, role=role, read=read))
    websocket_url, _ = connection.locator.find()
    server = "http" + websocket_url.removeprefix("ws").removesuffix(wire.PATH)
    place = f"{quote(board.name, safe='')}/{page}{'&' if '?' in page else '?'}"
    return f"{server}/console/#/{place}code={sign_in.code}"


def _login_name() -> str | None:
    try:
        return CreateSignInCode.of(name=getpass.getuser()).name
    except (OSError, KeyError, InvalidInput):
        return None
