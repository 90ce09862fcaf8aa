"""Handles reads of runs."""

from collections.abc import Awaitable
from typing import Any, get_args

from blackboard.model.operations.runs import queries as asks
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
from blackboard.server.context import Call, number_in
from blackboard.server.router import Router
from namespaces.board_store import PAGE_BYTES
from namespaces.stores.runs import decoding, items, queries, suppressions

router = Router()

_RUNS_SCANNED = 1000


async def _key(call: Call, run: str) -> str:
    key: str = (await queries.header(call.board, run))["key"]
    return key


async def summary_of(call: Call, run: str) -> RunSummary:
    return await queries.summary(call.board, await queries.header(call.board, run))


@router.handles(asks.ListRuns)
async def list_runs(call: Call, request: asks.ListRuns) -> Page[RunSummary]:
    before = None if request.page is None else number_in(request.page, field="page")
    most = _RUNS_SCANNED if request.state or request.id else request.limit
    found: list[RunSummary] = []
    size, after = 0, None
    for place, header in await queries.headers(call.board, before, most):
        after = str(place)
        is_wanted = request.state in (None, decoding.run_state(header))
        if is_wanted and "unready" not in header and matches(request.id, header["id"]):
            found.append(await queries.summary(call.board, header))
            size += len(found[-1].model_dump_json())
            if len(found) == request.limit or size > PAGE_BYTES:
                break
    if after is not None and not await queries.headers(call.board, int(after), 1):
        after = None
    return Page[RunSummary](items=found, next=after)


@router.handles(asks.ReadRun)
def read_run(call: Call, request: asks.ReadRun) -> Awaitable[RunSummary]:
    return summary_of(call, request.run)


@router.handles(asks.CountAttention)
async def count_attention(call: Call, request: asks.CountAttention) -> RunsAttention:
    return RunsAttention(
        pending_approvals=await items.count_in_state(call.board, "p", "pending"),
        unknown_actions=await items.count_in_state(call.board, "x", "unknown"),
    )


@router.handles(asks.ReadReport)
def read_report(call: Call, request: asks.ReadReport) -> Awaitable[Report]:
    return queries.report(call.board, request.run)


@router.handles(asks.ListSteps)
async def list_steps(call: Call, request: asks.ListSteps) -> Page[Step]:
    prefix = await _key(call, request.run) + "s"
    stored, after = await items.page(call.board, "items", prefix, request.page, request.limit)
    return Page[Step].model_validate({"items": [step for _, step in stored], "next": after})


@router.handles(asks.ListCheckpoints)
async def list_checkpoints(call: Call, request: asks.ListCheckpoints) -> Page[Checkpoint]:
    prefix = await _key(call, request.run) + "c"
    stored, after = await items.page(
        call.board, "items", prefix, request.page, request.limit, backwards=request.newest_first
    )
    return Page[Checkpoint](items=[decoding.checkpoint(request.run, s) for s in stored], next=after)


@router.handles(asks.ListRecords)
async def list_records(call: Call, request: asks.ListRecords) -> Page[StoredRecord]:
    header = await queries.header(call.board, request.run)
    after = number_in(request.page or "0", field="page")
    found = await queries.records(call.board, header["key"], after, request.limit)
    after += len(found)
    is_last = not found or after >= header["records"]
    return Page[StoredRecord](items=found, next=None if is_last else str(after))


async def _filed(
    call: Call, kind: str, request: asks.ListActions | asks.ListApprovals
) -> tuple[list[Any], str | None]:
    key = "" if request.run is None else await _key(call, request.run)
    if key and request.state is None:
        return await items.page(call.board, "items", key + kind, request.page, request.limit)
    prefix = kind if request.state is None else f"{kind}{request.state} {key}"
    after = request.page
    if prefix == "x" and after is None:
        # The duplicated ones are filed a second time, ahead of every state.
        after = prefix + min(get_args(ActionState))
    return await items.page(call.board, "states", prefix, after, request.limit)


@router.handles(asks.ListActions)
async def list_actions(call: Call, request: asks.ListActions) -> Page[Action]:
    stored, after = await _filed(call, "x", request)
    return Page[Action](items=list(map(decoding.action, stored)), next=after)


@router.handles(asks.ListApprovals)
async def list_approvals(call: Call, request: asks.ListApprovals) -> Page[Approval]:
    stored, after = await _filed(call, "p", request)
    return Page[Approval](items=list(map(decoding.approval, stored)), next=after)


@router.handles(asks.ListSuppressions)
async def list_suppressions(call: Call, request: asks.ListSuppressions) -> Page[Suppression]:
    found, after = await suppressions.page(call.board, request.page, request.limit)
    return Page[Suppression](items=found, next=after)
