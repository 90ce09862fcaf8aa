"""Writing and listing observations."""

import re
import secrets
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

from blackboard.model import wire
from blackboard.model.errors import Forbidden, InvalidInput, NotFound
from blackboard.model.observations import Observation, observation_seq
from blackboard.model.operations import observations as ops
from blackboard.model.operations.objects import ObserveFields
from blackboard.model.parts import owner_of, source_name
from blackboard.model.record import Page
from blackboard.model.rights import IMPORT, Permission
from blackboard.model.schemas import SchemaCheck
from blackboard.model.values import digest
from blackboard.server.context import Call, parse_id
from blackboard.server.handlers.premises import require_known
from blackboard.server.observation_batcher import SchemaRule, ToResult
from blackboard.server.router import InOrder, Json, Router
from blackboard.server.schemas import BoardSchemas
from blackboard.server.topic_filter import TopicFilter
from controller.fairness import pause_if_due
from namespaces.stores import log, observations
from namespaces.stores.observations import PreparedObservation, StoredObservation, UnverifiedPremise
from namespaces.stores.writes import WriteHeader, body_digest, idempotency_key

router = Router()

_MAX_SCANS_PER_PAGE = 50
_CITABLE = re.compile(
    r"(?:obs|mem)-([1-9][0-9]{0,13})|(?:finding-)?[A-Za-z0-9+/]{36}|finding-[A-Za-z0-9+/]{24}"
)

_Observing = ops.Observe | ops.ObserveMany | ObserveFields


def prepare(
    call: Call, request: _Observing, new: ops.NewObservation, prefix: str = ""
) -> PreparedObservation:
    rights = call.rights
    namespace = new.namespace or rights.name
    rights.require_write(namespace)
    new.reject_credentials(rights.name, prefix)
    task = request.in_task.id if request.in_task else None
    source, group = rights.name, rights.group
    if (part := request.speaking_as) is not None:
        # Two parts that say the same in one task are not a retry.
        source, task = source_name(source, part), task and source_name(task, part)
        group = rights.group_as(part)
    row = observations.prepare(new, source, namespace, group=group, task=task, premises=new.given)
    if new.cites:
        row.options["newest_cited"] = _newest_cited(new.cites, prefix)
    return row


def _newest_cited(cites: Sequence[str], prefix: str) -> int:
    """What is cited may have been deleted since, so its id need only have been given out."""
    found = list(map(_CITABLE.fullmatch, cites))
    if None in found:
        field = f"{prefix}cites[{found.index(None)}]"
        raise InvalidInput(
            f"{field} is not the id of an observation or a memory, such as obs-12. Give an outside "
            "source as origin, and a finding that you reasoned from as given.",
            field=field,
        )
    return max(int(match[1] or 0) for match in found if match)


def submit(
    call: Call,
    request: _Observing | ops.ImportObservations,
    rows: list[PreparedObservation],
    to_result: ToResult,
    rule: SchemaRule,
    *,
    atomic: bool = False,
) -> Awaitable[Any]:
    write_header = call.write_header(request, b"\n".join([row.record for row in rows]))
    if len(rows) > 1 and "key" not in write_header:
        # If the script stops at a full topic, the retry continues from the reply stored here.
        write_header["key"], write_header["body"] = secrets.token_hex(10), ""
    if atomic:
        write_header["atomic"] = True
    if isinstance(request, ops.ImportObservations):
        write_header["imported"] = True
    elif request.speaking_as is not None:
        write_header["part"] = source_name(call.rights.name, request.speaking_as)
    batcher = call.services.observation_batcher
    result = batcher.submit(call.board, write_header, rows, to_result, rule)
    for row in rows:
        if "given" in row.options:
            again = partial(batcher.submit, call.board, write_header, rows, to_result, rule)
            return _with_premises_verified(call, rows, write_header, result, again)
    return result


async def _with_premises_verified(
    call: Call,
    rows: list[PreparedObservation],
    write_header: WriteHeader,
    result: Awaitable[Any],
    submit_again: Callable[[], Awaitable[Any]],
) -> Any:
    try:
        return await result
    except UnverifiedPremise:
        await require_known(call, [row.options.get("given", ()) for row in rows])
    write_header["premises_exist"] = True
    return await submit_again()


class _ValueRule(NamedTuple):
    """The `SchemaRule` of observations of whole values."""

    statements: Sequence[ops.Statement]
    listed_as: str = ""

    def checks(self, schemas: BoardSchemas) -> list[SchemaCheck]:
        return schemas.for_values((s.attribute, s.value, s.kind) for s in self.statements)

    def name(self, position: int) -> str:
        field = "items" if self.statements[position].kind == "set" else "value"
        return f"{self.listed_as}[{position}].{field}" if self.listed_as else field


def _as_one(stored: list[StoredObservation], _: int) -> Json:
    return Json(stored[0].json())


def as_list(stored: list[StoredObservation], _: int) -> Json:
    return Json(wire.batch([each.json() for each in stored]))


@router.handles(ops.Observe)
def observe(call: Call, request: ops.Observe) -> Awaitable[Json]:
    return submit(call, request, [prepare(call, request, request)], _as_one, _ValueRule([request]))


@router.handles(ops.ObserveMany)
def observe_many(call: Call, request: ops.ObserveMany) -> Awaitable[Json]:
    return InOrder(_start_many(call, request))


async def _start_many(call: Call, request: ops.ObserveMany) -> Awaitable[Json]:
    rows = []
    for index, new in enumerate(request.observations):
        await pause_if_due()
        rows.append(prepare(call, request, new, f"observations[{index}]."))
    for row, new in zip(rows, request.observations, strict=True):
        if new.idempotency_key is not None:
            row.options["key"] = idempotency_key(call.rights.name, new.idempotency_key)
            row.options["body"] = body_digest(b"observe" + row.record)
    return submit(call, request, rows, as_list, _ValueRule(request.observations, "observations"))


@router.handles(ops.ImportObservations)
def import_observations(call: Call, request: ops.ImportObservations) -> Awaitable[ops.Imported]:
    return InOrder(_start_import(call, request))


async def _start_import(call: Call, request: ops.ImportObservations) -> Awaitable[ops.Imported]:
    file, rows = digest(request.file.encode(), 8), []
    for index, row in enumerate(request.rows):
        await pause_if_due()
        row.reject_credentials(f"rows[{index}].")
        rows.append(_prepare_import(row, file))
    return submit(
        call,
        request,
        rows,
        lambda stored, skipped: ops.Imported(added=len(stored) - skipped, skipped=skipped),
        _ValueRule(request.rows, "rows"),
    )


def _prepare_import(given: ops.ImportRow, file: str) -> PreparedObservation:
    row = observations.prepare(
        given, given.source, IMPORT, group=given.group, mark=digest(given.mark.encode(), 16)
    )
    row.options["file"] = file
    if given.renewable:
        row.options["renewable"] = True
    return row


async def _fetch_readable(call: Call, id: str) -> StoredObservation:
    seq = observation_seq(id)
    stored = None if seq is None else (await observations.fetch(call.board, [seq])).get(seq)
    if stored is None or not call.rights.may_read(stored.namespace):
        raise NotFound(f'The board "{call.board.name}" has no observation "{id}". Check the id.')
    return stored


@router.handles(ops.Retract)
async def retract(call: Call, request: ops.Retract) -> Observation:
    stored, rights = await _fetch_readable(call, request.id), call.rights
    is_own = owner_of(stored.source) == rights.name and stored.namespace != IMPORT
    if not (is_own or rights.has(Permission.OPERATE)):
        raise Forbidden(
            f'"{rights.name}" may not retract what "{stored.source}" observed. '
            "Observe with refutes=True to dispute it."
        )
    await observations.retract(call.board, call.write_header(request), stored.seq)
    return (await _fetch_readable(call, request.id)).public()


@router.handles(ops.ListObservations)
async def list_observations(call: Call, request: ops.ListObservations) -> Page[Observation]:
    call.rights.require_read(request.namespace)
    at = None if request.at is None else await log.seq_at(call.board, request.at)
    after: int | None = parse_id(request.page or "0", field="page")
    topics = await TopicFilter.load(call.board, request.subject, request.attribute)
    subjects, attributes = topics.spellings("subject"), topics.spellings("attribute")
    wanted: list[StoredObservation] = []
    for _ in range(_MAX_SCANS_PER_PAGE):
        if after is None or wanted:
            break
        batch, after = await observations.scan(
            call.board, after, subjects=subjects, attributes=attributes
        )
        if at is not None and after is not None and after >= at:
            after = None
        as_of = (stored.as_of(at) for stored in batch if at is None or stored.seq <= at)
        wanted = [s for s in as_of if topics.passes(s) and _is_wanted(call, request, s)]
    if len(wanted) > request.limit:
        wanted = wanted[: request.limit]
        after = wanted[-1].seq
    return Page[Observation](
        items=[stored.public() for stored in wanted], next=None if after is None else str(after)
    )


def _is_wanted(call: Call, request: ops.ListObservations, stored: StoredObservation) -> bool:
    return (
        (request.ended or stored.ended is None)
        and request.namespace in (None, stored.namespace)
        and request.source in (None, stored.source)
        and call.rights.may_read(stored.namespace)
    )
