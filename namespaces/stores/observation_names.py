"""Writes observations under the names that the board stores their topics by."""

from collections.abc import Sequence
from typing import Any

from pydantic_core import to_json

from blackboard.model.values import attribute_id, subject_id
from namespaces.board_store import BoardStore
from namespaces.stores import names, observations
from namespaces.stores.names import Names
from namespaces.stores.observations import AddResult, NamesChanged, PreparedObservation
from namespaces.stores.writes import WriteHeader

_SUBJECT, _ATTRIBUTE, _EXTRAS = 2, 3, 6
"""Positions in an observation's content."""


async def add(
    board: BoardStore,
    requests: Sequence[tuple[WriteHeader, list[PreparedObservation]]],
    max_findings: int,
    policies: str | None,
) -> list[AddResult]:
    """As `observations.add`. Each list of rows is left as it was written."""
    given = [[row.given or row for row in rows] for _, rows in requests]
    flat = [row for rows in given for row in rows]
    # Shared rows come first: a spelling in a private namespace must not become the board's.
    flat.sort(key=lambda row: not row.value)
    subjects = dict.fromkeys([row.content[_SUBJECT] for row in flat])
    attributes = dict.fromkeys([row.content[_ATTRIBUTE] for row in flat])
    known = names.last_seen(board)
    while True:
        subject_of = {name: known.for_write("subject", name) for name in subjects}
        attribute_of = {name: known.for_write("attribute", name) for name in attributes}
        is_as_given = [*subject_of.values(), *attribute_of.values()] == [*subjects, *attributes]
        for (_, rows), own in zip(requests, given, strict=True):
            if is_as_given and not known.aliases.revision:
                rows[:] = own
            else:
                rows[:] = [_named(row, subject_of, attribute_of, known) for row in own]
        try:
            return await observations.add(board, requests, max_findings, policies, known.assumed())
        except NamesChanged:
            known = await names.lookup(board, subjects, attributes)


def _named(
    row: PreparedObservation, subjects: dict[str, str], attributes: dict[str, str], known: Names
) -> PreparedObservation:
    given = row.content[_SUBJECT], row.content[_ATTRIBUTE]
    stored = written = subjects[given[0]], attributes[given[1]]
    if known.aliases.revision:
        stored = known.aliases.of_topic(*written)
    if stored == written == given:
        return row
    content = renamed(row.content, stored, written)
    return row._replace(
        content=content,
        record=to_json(content),
        subject=subject_id(stored[0]),
        attribute=attribute_id(stored[1]),
        given=row,
    )


def renamed(content: list[Any], stored: tuple[str, str], written: tuple[str, str]) -> list[Any]:
    """An observation's content under other names. `written` lets `unalias` move it back."""
    extras = {key: each for key, each in dict(*content[_EXTRAS:]).items() if key != "written"}
    if written != stored:
        extras = {"written": written, **extras}
    required = [*content[:_SUBJECT], *stored, *content[_ATTRIBUTE + 1 : _EXTRAS]]
    return [*required, extras] if extras else required
