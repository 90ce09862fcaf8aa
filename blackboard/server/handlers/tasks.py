"""Handles tasks: workers take and end them; operators list, retry and discard them."""

import time
from collections.abc import Awaitable, Sequence
from functools import partial

from pydantic_core import from_json, to_json

from blackboard.model.dispatch import Cause, TaskInfo, task_id
from blackboard.model.errors import NotFound
from blackboard.model.events import Event, chain_id
from blackboard.model.operations.tasks import (
    Assignment,
    Assignments,
    DiscardTask,
    EndTask,
    ListTasks,
    ReadTask,
    Renew,
    RetryTask,
    TakeTasks,
)
from blackboard.model.record import Page, from_micros
from blackboard.server.context import Call, number_in
from blackboard.server.router import Router
from namespaces.board_store import PAGE_BYTES
from namespaces.stores import erasure, events, leases, tasks
from namespaces.stores.leases import Lease
from namespaces.stores.tasks import StoredTask, TakenTasks, seqs_of

router = Router()

_DESCRIBED_AT_ONCE = 20
_REASONS = {
    "backoff": "It failed, and is tried again after a pause",
    "serial": "It waits for an earlier task of the same serial trigger",
    "suspended": "Its run is waiting",
    "superseded": "It failed, and a newer event took its place",
    "failed": "Every attempt failed",
    "lost": "Its worker died or stalled on every attempt",
    "rounds": "One line of causes woke this agent on the same topic too many times",
    "depth": "Its line of causes is too deep",
    "budget": "Its root cause has spawned as many tasks as it may",
}


def reason_text(why: str, cycle: Sequence[str]) -> str:
    return f"{_REASONS[why]}: {' → '.join(cycle)}." if cycle else f"{_REASONS[why]}."


async def _described(call: Call, stored: list[StoredTask]) -> list[TaskInfo]:
    lines = {task["number"]: from_json(task["line"]) for task in stored}
    errors = await tasks.errors(call.board, list(lines))
    seqs = {seqs_of(task)[-1] for task in stored}
    seqs.update(seq for task in stored if task["number"] in errors for seq in seqs_of(task))
    seqs.update(link[2] for task in stored if "breaker" in task for link in lines[task["number"]])
    seen = {
        event.seq: event
        async for event in events.pick(call.board, seqs)
        if call.rights.may_read(event.namespace)
    }
    for task in stored:
        # A traceback may quote any event of its task. One that was trimmed may have been private.
        if call.rights.role != "admin" and not seen.keys() >= set(seqs_of(task)):
            errors.pop(task["number"], None)
    return [
        TaskInfo(
            id=task_id(number),
            agent=task["agent"],
            handler=task["handler"],
            state=task["state"],
            reason=reason_text(task["why"], task.get("cycle", ())) if "why" in task else None,
            priority=task["priority"],
            attempt=task["attempt"],
            chain=chain_id(task["chain"]),
            depth=len(lines[number]),
            seqs=seqs_of(task),
            event=seen.get(seqs_of(task)[-1]),
            breaker=task.get("breaker"),
            line=[
                _cause(agent, seq, seen.get(seq))
                for agent, _, seq in (lines[number] if "breaker" in task else ())
            ],
            cycle=task.get("cycle", []),
            error=errors.get(number),
            created=from_micros(task["created"] * 1000),
            updated=from_micros(task["updated"] * 1000),
            due=from_micros(task["due"] * 1000) if "due" in task else None,
        )
        for task in stored
        for number in [task["number"]]
        if task["state"] != "discarded"
    ]


def _cause(agent: str, seq: int, event: Event | None) -> Cause:
    about = event.model_dump(include={"type", "subject", "attribute"}) if event else {}
    return Cause(agent=agent, seq=seq, **about)


@router.handles(ListTasks)
async def list_tasks(call: Call, request: ListTasks) -> Page[TaskInfo]:
    agent, _, place = (request.page or "0").rpartition("/")
    after, limit = number_in(place, field="page"), min(request.limit, 200)
    if request.state is None:
        found = [("", number) for number in await tasks.numbers_after(call.board, after, limit)]
    else:
        start = (agent, after) if request.page else None
        found = await tasks.numbers_in_state(call.board, request.state, request.agent, start, limit)
    items: list[TaskInfo] = []
    size = done = 0
    while done < len(found) and size < PAGE_BYTES:
        numbers = [number for _, number in found[done : done + _DESCRIBED_AT_ONCE]]
        wanted = [
            task
            for task in await tasks.fetch(call.board, numbers)
            if request.agent in (None, task["agent"]) and request.state in (None, task["state"])
        ]
        items += (some := await _described(call, wanted))
        size, done = size + len(to_json(some)), done + len(numbers)
    is_last = done == len(found) < limit
    return Page[TaskInfo](items=items, next=None if is_last else "{}/{}".format(*found[done - 1]))


async def _one(call: Call, id: str) -> TaskInfo:
    stored = await tasks.fetch(call.board, [number_in(id, "task", field="id")])
    if not (found := await _described(call, stored)):
        raise NotFound(f"There is no {id}. See: blackboard tasks.")
    return found[0]


@router.handles(ReadTask)
async def read_task(call: Call, request: ReadTask) -> TaskInfo:
    return await _one(call, request.id)


@router.handles(RetryTask)
async def retry_task(call: Call, request: RetryTask) -> TaskInfo:
    await tasks.retry(
        call.board, call.write_header(request), number_in(request.id, "task", field="id")
    )
    return await _one(call, request.id)


@router.handles(DiscardTask)
async def discard_task(call: Call, request: DiscardTask) -> None:
    await tasks.discard(
        call.board, call.write_header(request), number_in(request.id, "task", field="id")
    )


_LONGEST_WAIT = 60


@router.handles(TakeTasks)
async def take_tasks(call: Call, request: TakeTasks) -> Assignments:
    write_header, deadline = (
        call.write_header(request),
        time.monotonic() + min(request.wait, _LONGEST_WAIT),
    )
    with call.board.watch(f"tasks {call.rights.name}") as watch:
        while True:
            taken = await tasks.take(
                call.board,
                write_header,
                request.worker,
                request.lease,
                request.seconds,
                request.most,
            )
            left = deadline - time.monotonic()
            if taken.tasks or taken.status or left <= 0:
                return await _assignments(call, taken)
            await watch.wait(min(left, taken.wait or left))


async def _assignments(call: Call, taken: TakenTasks) -> Assignments:
    entries = {entry.seq: entry for _, woken_by in taken.tasks for entry in woken_by}
    described = {e.seq: e for e in await events.describe(call.board, list(entries.values()))}
    return Assignments(
        registered=taken.status != "unknown",
        tasks=[
            Assignment(
                id=task_id(task["number"]),
                handler=task["handler"],
                attempt=task["attempt"],
                delivery=task["deliveries"],
                chain=chain_id(task["chain"]),
                # This process's token may have fewer grants than the one that stored the trigger.
                events=[
                    event
                    for entry in woken_by
                    if call.rights.may_read((event := described[entry.seq]).namespace)
                ],
            )
            for task, woken_by in taken.tasks
        ],
    )


@router.handles(EndTask)
def end_task(call: Call, request: EndTask) -> Awaitable[None]:
    write_header = call.write_header(request)
    write_header["task"], write_header["lease"] = (
        str(number_in(request.id, "task", field="id")),
        request.lease,
    )
    end = partial(
        tasks.end, call.board, write_header, request.outcome, request.error, request.seconds
    )

    async def with_traceback() -> None:
        await end()
        await erasure.erase_tracebacks(call.board, [int(write_header["task"])])

    return with_traceback() if request.error else end()


@router.handles(Renew)
async def renew(call: Call, request: Renew) -> list[bool]:
    wanted = [
        Lease(kind, id.removeprefix("task-") if kind == "task" else id, each.token, each.seconds)
        for each in request.leases
        for kind, id in [(each.kind, each.id)]
    ]
    return await leases.renew(call.board, wanted)
