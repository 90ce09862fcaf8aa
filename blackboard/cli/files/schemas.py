"""Checks imported rows against their policies' schemas, and gives text cells their types."""

from contextlib import suppress
from typing import Any

from blackboard.cli import parsers
from blackboard.client.board import Board
from blackboard.model.operations.objects import CheckValues, Misfit

Row = dict[str, Any]


async def has_schemas(board: Board) -> bool:
    return any([policy.schema is not None async for policy in board.policies()])


async def fit_rows(board: Board, rows: list[Row]) -> list[Misfit]:
    """Returns what is wrong. Text that fits only as JSON, such as the cell `12`, is read so."""
    misfits = {misfit.index: misfit for misfit in await _check(board, rows)}
    typed: dict[int, Row] = {}
    for index in misfits:
        if isinstance(text := rows[index]["value"], str):
            with suppress(ValueError):
                typed[index] = rows[index] | {"value": parsers.parse_json(text)}
    still = {misfit.index: misfit for misfit in await _check(board, list(typed.values()))}
    for at, (index, row) in enumerate(typed.items()):
        if at in still:
            misfits[index] = still[at].model_copy(update={"index": index})
        else:
            rows[index] = row
            del misfits[index]
    return list(misfits.values())


async def _check(board: Board, rows: list[Row]) -> list[Misfit]:
    values = [
        {key: row[key] for key in row.keys() & {"attribute", "value", "kind"}} for row in rows
    ]
    return await board._call(CheckValues.of(values=values)) if values else []
