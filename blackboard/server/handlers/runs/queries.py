"""Handles reads of runs."""

from collections.abc import Awaitable
from typing import Any, get_args

from blackboard.model.operations.runs import queries as ops
from blackboard.model.patterns import matches
from blackboard.model.record import Page
from blackboard.model.reports import Report
from blackboard.model.runs import (
    Action,
    ActionState,
    Approval,
    Checkpoint,
    RunsAttention,
    RunSummary,
    Step,
    StoredRecord,
    Suppression,
)
from blackboard.server.context import Call, paginate, parse_id
from blackboard.server.router import Router
from namespaces.board_store import PAGE_BYTES
from namespaces.stores.runs import decoding, items, queries, suppressions, waiting
from namespaces.stores.runs.decoding import Stored

router = Router()

_MAX_RUNS_SCANNED = 1000
_OPEN_FIELDS = {
    "id",
    "state",
    "source",
    "held",
    "started",
    "updated",
    "steps",
    "records",
    "actions",
}


async def _run_key(call: Call, run: str) -> str:
    key: str = (await queries.header(call.board, run))["key"]
    return key


def _may_read(call: Call, header: Stored) -> bool:
    return call.rights.may_read_run(header.get("private"))


async def summary_of(call: Call, run: str) -> RunSummary:
    """Has only the state and the counts if the caller may not read the run."""
    header = await queries.header(call.board, run)
    summary = await queries.summary(call.board, header)
    if _may_read(call, header):
        return summary
    return RunSummary(**summary.model_dump(include=_OPEN_FIELDS))


@router.handles(ops.ListRuns)
async def list_runs(call: Call, request: ops.ListRuns) -> Page[RunSummary]:
    before = None if request.page is None else parse_id(request.page, field="page")
    count = _MAX_RUNS_SCANNED if request.state or request.id else request.limit
    found: list[RunSummary] = []
    size, after = 0, None
    for position, header in await queries.headers(call.board, before, count):
        after = str(position)
        is_wanted = request.state in (None, decoding.run_state(header))
        is_listed = "unready" not in header and _may_read(call, header)
        if is_wanted and is_listed and matches(request.id, header["id"]):
            found.append(await queries.summary(call.board, header))
            size += len(found[-1].model_dump_json())
            if len(found) == request.limit or size > PAGE_BYTES:
                break
    if after is not None and not await queries.headers(call.board, int(after), 1):
        after = None
    return Page[RunSummary](items=found, next=after)


@router.handles(ops.ReadRun)
def read_run(call: Call, request: ops.ReadRun) -> Awaitable[RunSummary]:
    return summary_of(call, request.run)


@router.handles(ops.CountAttention)
async def count_attention(call: Call, request: ops.CountAttention) -> RunsAttention:
    return RunsAttention(
        pending_approvals=await items.count_in_state(call.board, "p", "pending"),
        unknown_actions=await items.count_in_state(call.board, "x", "unknown"),
        stopped_runs=len(await _stopped(call)),
    )


async def _stopped(call: Call) -> list[dict[str, Any]]:
    headers = await queries.headers_by_key(call.board, await waiting.stopped_runs(call.board))
    stopped = (header for header in headers.values() if header.get("stopped"))
    return sorted(stopped, key=lambda header: int(header["updated"]))


@router.handles(ops.ListStoppedRuns)
async def list_stopped_runs(call: Call, request: ops.ListStoppedRuns) -> Page[RunSummary]:
    page = paginate([each for each in await _stopped(call) if _may_read(call, each)], request)
    found = [await queries.summary(call.board, header) for header in page.items]
    return Page[RunSummary](items=found, next=page.next)


@router.handles(ops.ReadReport)
def read_report(call: Call, request: ops.ReadReport) -> Awaitable[Report]:
    return queries.report(call.board, request.run)


@router.handles(ops.ListSteps)
async def list_steps(call: Call, request: ops.ListSteps) -> Page[Step]:
    prefix = await _run_key(call, request.run) + "s"
    stored, after = await items.page(call.board, "items", prefix, request.page, request.limit)
    return Page[Step](items=[decoding.step(step) for _, step in stored], next=after)


@router.handles(ops.ListCheckpoints)
async def list_checkpoints(call: Call, request: ops.ListCheckpoints) -> Page[Checkpoint]:
    prefix = await _run_key(call, request.run) + "c"
    stored, after = await items.page(
        call.board, "items", prefix, request.page, request.limit, backwards=request.newest_first
    )
    return Page[Checkpoint](items=[decoding.checkpoint(request.run, s) for s in stored], next=after)


@router.handles(ops.ListRecords)
async def list_records(call: Call, request: ops.ListRecords) -> Page[StoredRecord]:
    header = await queries.header(call.board, request.run)
    after = parse_id(request.page or "0", field="page")
    found = await queries.records(call.board, header["key"], after, request.limit)
    after += len(found)
    is_last = not found or after >= header["records"]
    return Page[StoredRecord](items=found, next=None if is_last else str(after))


async def _page_by_state(
    call: Call, kind: str, request: ops.ListActions | ops.ListApprovals
) -> tuple[list[Any], str | None]:
    key = "" if request.run is None else await _run_key(call, request.run)
    if key and request.state is None:
        return await items.page(call.board, "items", key + kind, request.page, request.limit)
    prefix = kind if request.state is None else f"{kind}{request.state} {key}"
    after = request.page
    if prefix == "x" and after is None:
        # Skip the second index entry of each duplicated action, which sorts before every state.
        after = prefix + min(get_args(ActionState))
    is_queue = not key and request.state in ("pending", "unknown")
    by_age = is_queue and await waiting.oldest_first(call.board, prefix, after, request.limit)
    stored, after = by_age or await items.page(call.board, "states", prefix, after, request.limit)
    keys = [items.name_key(item["run"]) for item in stored]
    headers = await queries.headers_by_key(call.board, keys)
    readable = {key for key, header in headers.items() if _may_read(call, header)}
    return [item for item, key in zip(stored, keys, strict=True) if key in readable], after


@router.handles(ops.ListActions)
async def list_actions(call: Call, request: ops.ListActions) -> Page[Action]:
    stored, after = await _page_by_state(call, "x", request)
    return Page[Action](items=list(map(decoding.action, stored)), next=after)


@router.handles(ops.ListApprovals)
async def list_approvals(call: Call, request: ops.ListApprovals) -> Page[Approval]:
    stored, after = await _page_by_state(call, "p", request)
    return Page[Approval](items=list(map(decoding.approval, stored)), next=after)


@router.handles(ops.ListSuppressions)
async def list_suppressions(call: Call, request: ops.ListSuppressions) -> Page[Suppression]:
    found, after = await suppressions.page(call.board, request.page, request.limit)
    return Page[Suppression](items=found, next=after)
