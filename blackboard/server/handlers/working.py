"""What an agent's process asks for: storing triggers, taking and ending tasks, and claims."""

import time
from collections.abc import Awaitable
from functools import partial

from blackboard.model.dispatch import ClaimInfo, DispatchSettings, task_id
from blackboard.model.events import chain_id
from blackboard.model.operations.dispatching import (
    Assignment,
    Assignments,
    ChangeClaim,
    EndTask,
    Leave,
    ListClaims,
    Register,
    Renew,
    TakeClaim,
    TakeTasks,
)
from blackboard.model.record import Page
from blackboard.server.calls import Call, handles, number_in
from namespaces import agents, claims, events, forgetting, leases, tasks
from namespaces.leases import Lease
from namespaces.tasks import Taken

_LONGEST_WAIT = 60


@handles(Register)
async def register(call: Call, request: Register) -> None:
    defaults = call.gateway.settings.section(DispatchSettings)
    await agents.register(call.board, call.stamp(request), request, call.rights, defaults)


@handles(TakeTasks)
async def take_tasks(call: Call, request: TakeTasks) -> Assignments:
    stamp, deadline = call.stamp(request), time.monotonic() + min(request.wait, _LONGEST_WAIT)
    with call.board.watch(f"tasks {call.rights.name}") as watch:
        while True:
            taken = await tasks.take(
                call.board, stamp, request.worker, request.lease, request.seconds, request.most
            )
            left = deadline - time.monotonic()
            if taken.tasks or taken.status or left <= 0:
                return await _assignments(call, taken)
            await watch.wait(min(left, taken.wait or left))


async def _assignments(call: Call, taken: Taken) -> Assignments:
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


@handles(EndTask)
def end_task(call: Call, request: EndTask) -> Awaitable[None]:
    stamp = call.stamp(request)
    stamp["task"], stamp["lease"] = str(number_in(request.id, "task", field="id")), request.lease
    end = partial(tasks.end, call.board, stamp, request.outcome, request.error, request.seconds)

    async def with_traceback() -> None:
        await end()
        await forgetting.erase_tracebacks(call.board, [int(stamp["task"])])

    return with_traceback() if request.error else end()


@handles(Leave)
async def leave(call: Call, request: Leave) -> None:
    await agents.leave(call.board, call.rights.name, request.worker)


@handles(Renew)
async def renew(call: Call, request: Renew) -> list[bool]:
    wanted = [
        Lease(kind, id.removeprefix("task-") if kind == "task" else id, each.token, each.seconds)
        for each in request.leases
        for kind, id in [(each.kind, each.id)]
    ]
    return await leases.renew(call.board, wanted)


@handles(TakeClaim)
async def claim(call: Call, request: TakeClaim) -> ClaimInfo | None:
    return await claims.take(call.board, call.stamp(request), request.keys, request.lease)


@handles(ChangeClaim)
async def change_claim(call: Call, request: ChangeClaim) -> None:
    await claims.change(
        call.board,
        call.stamp(request),
        request.key,
        request.id,
        request.change,
        request.lease,
        request.result,
    )


@handles(ListClaims)
async def list_claims(call: Call, request: ListClaims) -> Page[ClaimInfo]:
    found = await claims.after(call.board, request.page, request.limit)
    more = found and await claims.after(call.board, found[-1].key, 1)
    return Page[ClaimInfo](
        items=[
            claim
            for claim in found
            if request.state in (None, claim.state) and request.source in (None, claim.source)
        ],
        next=found[-1].key if more else None,
    )
