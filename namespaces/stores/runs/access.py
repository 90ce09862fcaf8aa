"""Who may read and enter a run. `lua/lib/run_access.lua` has the rules."""

from typing import Any, Literal

from pydantic_core import to_json

from blackboard.model.limits import Limits
from blackboard.model.operations.runs.access import GrantRun
from blackboard.model.rights import Permission, Rights
from namespaces.board_store import BoardStore
from namespaces.redis.scripts import Script
from namespaces.stores.runs import items
from namespaces.stores.writes import WriteHeader

Use = Literal["read", "enter", "signal"]

_CHECK = Script("runs/check_access")
_GRANT = Script("runs/grant")


def caller(rights: Rights) -> dict[str, Any]:
    """The rights as scripts take them. A viewer's name is only a label, so it is left out."""
    name = {} if rights.role == "viewer" else {"name": rights.name}
    return {**name, "readable": rights.readable, "is_operator": rights.has(Permission.OPERATE)}


async def require(board: BoardStore, rights: Rights, run: str, use: Use) -> None:
    """Raises `Forbidden`."""
    if rights.role != "admin":
        await board.run(_CHECK, run, use, to_json(caller(rights)))


async def grant(
    board: BoardStore, header: WriteHeader, rights: Rights, request: GrantRun, limits: Limits
) -> None:
    is_full = await items.run_script(
        board,
        _GRANT,
        header,
        run=request.run,
        agent=request.agent,
        revoke=request.revoke,
        caller=caller(rights),
        max_members=limits.list_items,
    )
    if is_full:
        raise limits.exceeded("list_items", f'Run "{request.run}" has no room for another agent')
