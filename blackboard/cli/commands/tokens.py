"""`blackboard token create`, `list` and `revoke`."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from blackboard.cli import output
from blackboard.cli.decorators import (
    AS_OPERATOR,
    CommandGroup,
    Target,
    board_command,
    command,
    json_option,
)

if TYPE_CHECKING:
    from blackboard.client.board import Board
    from blackboard.model.rights import Role

token = CommandGroup("token", "Create, list and revoke tokens.", default="list")


@command(token, shared=AS_OPERATOR)
@click.argument("name")
@click.option(
    "--role",
    type=click.Choice(["agent", "operator", "viewer", "admin"]),
    default="agent",
    show_default=True,
)
@click.option("--write", multiple=True, metavar="NS", help="A namespace to write besides its own.")
@click.option("--read", multiple=True, metavar="NS", help="A private namespace to read.")
@click.option("--group", metavar="G", help="Tokens of one group share a voice.")
@click.option("--independent-parts", is_flag=True, help="Each speaking_as name is its own voice.")
@click.option("--also-board", multiple=True, metavar="NAME", help="Allow this board too.")
@json_option
async def create(
    target: Target,
    name: str,
    role: Role,
    write: tuple[str, ...],
    read: tuple[str, ...],
    group: str | None,
    independent_parts: bool,
    also_board: tuple[str, ...],
    as_json: bool,
) -> None:
    """Print a new token for the source NAME. It is shown this once.

    With --board, the token is valid for that board only; without, for every board.
    """
    async with target.connect() as board:
        boards = [board.name, *also_board] if target.board is not None or also_board else []
        created = await board.create_token(
            name,
            role=role,
            boards=boards,
            read=read,
            write=write,
            group=group,
            independent_parts=independent_parts,
        )
    output.result(created, as_json, created.secret)


@board_command(token, "list", shared=AS_OPERATOR)
@json_option
async def list_tokens(board: Board, as_json: bool) -> None:
    """List the tokens, without their secrets."""
    await output.listing(
        board.tokens(),
        {
            **output.attributes("id", "name", "role"),
            "boards": lambda token: token.boards or "(all)",
            **output.attributes("write", "read", "group"),
            "parts": lambda token: "independent" if token.independent_parts else None,
            **output.attributes("created"),
            "state": lambda token: output.state("revoked" if token.revoked else None),
        },
        as_json=as_json,
    )


@board_command(token, shared=AS_OPERATOR)
@click.argument("id_or_name", metavar="ID_OR_NAME")
async def revoke(board: Board, id_or_name: str) -> None:
    """Revoke a token, or all of one name. Their connections close."""
    for revoked in await board.revoke_token(id_or_name):
        output.line(f"Revoked {revoked.id} ({revoked.name}).")
