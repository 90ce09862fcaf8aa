"""Writing observations. `observations.py` has the layout."""

import json
from collections.abc import Sequence
from typing import Any, NamedTuple

from pydantic_core import to_json

from blackboard.model.operations.observing import Statement
from blackboard.model.record import to_micros
from blackboard.model.rights import is_private
from blackboard.model.values import attribute_id, digest, subject_id, value_key
from namespaces.leases import micros
from namespaces.link import NoBoard, refused
from namespaces.scripts import Script
from namespaces.store import BoardStore
from namespaces.writes import Stamp, encoded

_ADD = Script("observations/add")
_RETRACT = Script("observations/retract")


class Crowded(Exception):
    """A topic has as many standing values as it may. The controller may yet drop some."""


class Row(NamedTuple):
    """One observation, ready for the script."""

    said: list[Any]
    record: bytes
    subject: str
    attribute: str
    value: str
    options: dict[str, Any]


class Added(NamedTuple):
    """What came of one request."""

    time: int
    seqs: list[int]
    """One for each row that is done. A negative one is an observation that the board had."""
    resent: int
    """How many of them an earlier try wrote."""
    refusal: Exception | None
    """Why the other rows were not written."""


def row_for(
    statement: Statement,
    source: str,
    namespace: str,
    *,
    group: str | None = None,
    task: str | None = None,
    mark: str | None = None,
) -> Row:
    subject, attribute = subject_id(statement.subject), attribute_id(statement.attribute)
    value = value_key(statement.value)
    if task is not None:
        # A retry of the task makes the same mark, whatever else it words differently.
        identity = f"{task} {subject}{attribute}{value} {statement.refutes} {namespace}"
        mark = digest(identity.encode(), 20)
    extras = {
        name: given
        for name, given in (
            ("note", statement.note),
            ("evidence", statement.evidence or None),
            ("origin", statement.origin),
            ("cites", statement.cites or None),
            ("refutes", statement.refutes or None),
            ("observed_at", statement.observed_at and to_micros(statement.observed_at)),
            ("ttl", statement.ttl),
            ("group", group),
            ("mark", mark),
        )
        if given is not None
    }
    said = [
        source,
        namespace,
        statement.subject,
        statement.attribute,
        statement.value,
        statement.confidence,
    ]
    options: dict[str, Any] = {}
    if extras:
        said.append(extras)
        if mark is not None:
            options["mark"] = mark
        if statement.ttl is not None:
            options["ttl"] = micros(statement.ttl)
    weighed = "" if is_private(namespace) else value
    return Row(said, to_json(said), subject, attribute, weighed, options)


async def add(
    board: BoardStore, requests: Sequence[tuple[Stamp, Sequence[Row]]], most_findings: int
) -> list[Added]:
    """Writes the rows of many requests in one script, each request's in order."""
    packed = [
        (stamp, [row[1:] if row.options else row[1:-1] for row in rows]) for stamp, rows in requests
    ]
    time, *results = await board.run(_ADD, to_json(packed), most_findings)
    added = [
        Added(time, list(map(int, seqs.split())), resent, _refusal(refusal) if refusal else None)
        for seqs, resent, refusal in zip(results[::3], results[1::3], results[2::3], strict=True)
    ]
    if any(isinstance(outcome.refusal, NoBoard) for outcome in added):
        await board.create()
        return await add(board, requests, most_findings)
    return added


def _refusal(text: bytes) -> Exception:
    refusal = json.loads(text)
    return Crowded() if refusal["code"] == "crowded" else refused(refusal)


async def retract(board: BoardStore, stamp: Stamp, seq: int) -> None:
    await board.run(_RETRACT, encoded(stamp), seq)
