"""Handles tasks: workers take and end them; operators list, retry and discard them."""

import time
from collections.abc import Awaitable, Sequence
from functools import partial
from typing import cast

from pydantic_core import to_json

from blackboard.model.dispatch import Cause, TaskInfo, task_id
from blackboard.model.dispatch_records import ChainStep
from blackboard.model.errors import NotFound
from blackboard.model.events import Event, chain_id, is_erased
from blackboard.model.operations.tasks import (
    AbandonWaits,
    Assignment,
    Assignments,
    DiscardTask,
    EndTask,
    FindOwnTask,
    ListTasks,
    OwnTask,
    ReadTask,
    Renew,
    RetryTask,
    TakeTasks,
)
from blackboard.model.record import Page, from_micros
from blackboard.model.rights import Rights
from blackboard.model.spending import NANOS
from blackboard.server.context import Call, parse_id
from blackboard.server.router import Router
from namespaces.board_store import PAGE_BYTES
from namespaces.stores import erasure, events, leases, tasks
from namespaces.stores.leases import Lease
from namespaces.stores.tasks import StoredTask, TakenTasks, causes_of, seqs_of

router = Router()

_DESCRIBE_BATCH_SIZE = 20
_MAX_OWN_TASKS = 50
_MAX_WAIT = 60
_REASONS = {
    "backoff": "It failed, and is tried again after a pause",
    "serial": "It waits for an earlier task of the same serial trigger",
    "suspended": "Its run is waiting",
    "restored": "It was restored from an export, and waits for an operator to release it",
    "superseded": "It failed, and a newer event took its place",
    "demoted": "It was dropped, since its finding was demoted before it started",
    "unhandled": "It waits for a process that has its handler. Start one, or discard the task",
    "failed": "Every attempt failed",
    "lost": "Its worker died or stalled on every attempt",
    "rounds": "One line of causes woke this agent on the same topic too many times",
    "depth": "Its line of causes is too deep",
    "budget": "Its root cause has spawned as many tasks as it may",
    "spend": "Its chain has spent as much as it may",
}


def reason_text(why: str, cycle: Sequence[str]) -> str:
    return f"{_REASONS[why]}: {' → '.join(cycle)}." if cycle else f"{_REASONS[why]}."


def _task_number(id: str) -> int:
    return parse_id(id, "task", field="id")


async def _describe(call: Call, stored: list[StoredTask]) -> list[TaskInfo]:
    errors = await tasks.errors(call.board, [task["number"] for task in stored])
    seqs = {seqs_of(task)[-1] for task in stored}
    seqs.update(seq for task in stored if task["number"] in errors for seq in seqs_of(task))
    seqs.update(step.seq for task in stored if "breaker" in task for step in causes_of(task))
    visible = {
        event.seq: event
        async for event in events.fetch(call.board, seqs)
        if call.rights.may_read_event(event)
    }
    for task in stored:
        if task["number"] in errors and not _may_read_traceback(call.rights, task, visible):
            del errors[task["number"]]
    listed = (task for task in stored if task["state"] != "discarded")
    return [_task_info(task, visible, errors.get(task["number"])) for task in listed]


def _may_read_traceback(rights: Rights, task: StoredTask, visible: dict[int, Event]) -> bool:
    """It may quote the task's events and runs. A trimmed or erased event may have been private."""
    entered = cast("dict[str, bool]", task.get("private", {}))
    return rights.role == "admin" or (
        all(seq in visible and not is_erased(visible[seq]) for seq in seqs_of(task))
        and all(map(rights.may_read, entered))
    )


def _task_info(task: StoredTask, visible: dict[int, Event], error: str | None) -> TaskInfo:
    assert task["state"] != "discarded"
    seqs, causes = seqs_of(task), causes_of(task)
    return TaskInfo(
        id=task_id(task["number"]),
        agent=task["agent"],
        handler=task["handler"],
        state=task["state"],
        reason=reason_text(task["why"], task.get("cycle", ())) if "why" in task else None,
        priority=task["priority"],
        attempt=task["attempt"],
        chain=chain_id(task["chain"]),
        depth=len(causes),
        seqs=seqs,
        event=visible.get(seqs[-1]),
        breaker=task.get("breaker"),
        line=[_cause(step, visible.get(step.seq)) for step in causes] if "breaker" in task else [],
        cycle=task.get("cycle", []),
        error=error,
        usd=task.get("cost", 0) / NANOS,
        tokens=int(task.get("tokens", 0)),
        created=from_micros(task["created"] * 1000),
        updated=from_micros(task["updated"] * 1000),
        due=from_micros(task["due"] * 1000) if "due" in task else None,
    )


def _cause(step: ChainStep, event: Event | None) -> Cause:
    fields = event.model_dump(include={"type", "subject", "attribute"}) if event else {}
    return Cause(agent=step.agent, seq=step.seq, **fields)


@router.handles(ListTasks)
async def list_tasks(call: Call, request: ListTasks) -> Page[TaskInfo]:
    agent, _, position = (request.page or "0").rpartition("/")
    after, limit = parse_id(position, field="page"), min(request.limit, 200)
    if request.state is None and request.agent is not None:
        numbers = await tasks.numbers_of_agent(call.board, request.agent, after, limit)
        found = [("", number) for number in numbers]
    elif request.state is None:
        found = [("", number) for number in await tasks.numbers_after(call.board, after, limit)]
    else:
        start = (agent, after) if request.page else None
        found = await tasks.numbers_in_state(call.board, request.state, request.agent, start, limit)
    items: list[TaskInfo] = []
    size = done = 0
    while done < len(found) and size < PAGE_BYTES:
        numbers = [number for _, number in found[done : done + _DESCRIBE_BATCH_SIZE]]
        wanted = [
            task
            for task in await tasks.fetch(call.board, numbers)
            if request.agent in (None, task["agent"]) and request.state in (None, task["state"])
        ]
        items += (batch := await _describe(call, wanted))
        size, done = size + len(to_json(batch)), done + len(numbers)
    is_last = done == len(found) < limit
    return Page[TaskInfo](items=items, next=None if is_last else "{}/{}".format(*found[done - 1]))


@router.handles(ReadTask)
async def read_task(call: Call, request: ReadTask) -> TaskInfo:
    stored = await tasks.fetch(call.board, [_task_number(request.id)])
    if not (found := await _describe(call, stored)):
        raise NotFound(f"There is no {request.id}. See: blackboard tasks.")
    return found[0]


@router.handles(FindOwnTask)
async def own_task(call: Call, request: FindOwnTask) -> OwnTask | None:
    running = await tasks.numbers_in_state(
        call.board, "running", call.rights.name, None, _MAX_OWN_TASKS
    )
    found = await _describe(call, await tasks.fetch(call.board, [number for _, number in running]))
    if not found:
        return None
    task = max(found, key=lambda t: (bool(t.event and t.event.subject == request.subject), t.depth))
    token = await leases.holder(call.board, "task", str(_task_number(task.id)))
    return OwnTask(id=task.id, lease=token) if token else None


@router.handles(RetryTask)
async def retry_task(call: Call, request: RetryTask) -> TaskInfo:
    header, number = call.write_header(request), _task_number(request.id)
    await tasks.retry(call.board, header, number, request.if_updated)
    return await read_task(call, ReadTask(id=request.id))


@router.handles(DiscardTask)
async def discard_task(call: Call, request: DiscardTask) -> None:
    header, number = call.write_header(request), _task_number(request.id)
    await tasks.discard(call.board, header, number, request.if_updated)


@router.handles(TakeTasks)
async def take_tasks(call: Call, request: TakeTasks) -> Assignments:
    header = call.write_header(request)
    max_spend = call.services.settings.dispatch.max_spend
    deadline = time.monotonic() + min(request.wait, _MAX_WAIT)
    with call.board.watch(f"tasks {call.rights.name}") as watch:
        while True:
            taken = await tasks.take(
                call.board,
                header,
                request.worker,
                request.lease,
                request.seconds,
                request.most,
                max_spend,
                request.version,
            )
            remaining = deadline - time.monotonic()
            if taken.tasks or taken.status or remaining <= 0:
                return await _assignments(call, taken)
            await watch.wait(min(remaining, taken.wait or remaining))


async def _assignments(call: Call, taken: TakenTasks) -> Assignments:
    entries = {entry.seq: entry for _, woken_by in taken.tasks for entry in woken_by}
    # This worker's token may have fewer grants than the token that stored the trigger.
    visible = {
        event.seq: event
        for event in await events.from_entries(call.board, list(entries.values()))
        if call.rights.may_read_event(event)
    }
    assignments = [
        Assignment(
            id=task_id(task["number"]),
            handler=task["handler"],
            attempt=task["attempt"],
            delivery=task["deliveries"],
            chain=chain_id(task["chain"]),
            events=[visible[entry.seq] for entry in woken_by if entry.seq in visible],
            abandoned_waits=task.get("abandoned_waits", "").split(),
            other_handlers=task.get("other_handlers", []),
        )
        for task, woken_by in taken.tasks
    ]
    return Assignments(
        tasks=assignments, registered=taken.status != "unknown", outdated=taken.status == "outdated"
    )


@router.handles(EndTask)
def end_task(call: Call, request: EndTask) -> Awaitable[None]:
    header, number = call.write_header(request), _task_number(request.id)
    header["task"], header["lease"] = str(number), request.lease
    end = partial(call.services.attempt_batcher.end, call.board, header, request)

    async def end_with_traceback() -> None:
        await end()
        await erasure.erase_tracebacks(call.board, [number])

    return end_with_traceback() if request.error else end()


@router.handles(AbandonWaits)
async def abandon_waits(call: Call, request: AbandonWaits) -> None:
    header = call.write_header(request)
    header["task"], header["lease"] = str(_task_number(request.id)), request.lease
    await tasks.abandon_waits(call.board, header, request.waits)


@router.handles(Renew)
async def renew(call: Call, request: Renew) -> list[bool]:
    wanted = []
    for renewal in request.leases:
        id = renewal.id.removeprefix("task-") if renewal.kind == "task" else renewal.id
        wanted.append(Lease(renewal.kind, id, renewal.token, renewal.seconds))
    return await leases.renew(call.board, wanted)
