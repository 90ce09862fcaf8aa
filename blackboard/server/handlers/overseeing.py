"""What an operator sees and does of dispatch: tasks, agents and breakers."""

import secrets
from collections.abc import Sequence

from pydantic_core import from_json, to_json

from blackboard.model.dispatch import AgentInfo, Breaker, Cause, TaskInfo, task_id
from blackboard.model.errors import NotFound
from blackboard.model.events import Event, chain_id
from blackboard.model.operations.dispatching import (
    DiscardTask,
    ListAgents,
    ListBreakers,
    ListTasks,
    ReadTask,
    RemoveAgent,
    RetryTask,
)
from blackboard.model.record import Page, from_micros
from blackboard.server.calls import Call, handles, number_in, page_of
from namespaces import agents, events, tasks
from namespaces.store import PAGE_BYTES
from namespaces.tasks import StoredTask, seqs_of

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


def _reason(why: str, cycle: Sequence[str]) -> str:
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
            reason=_reason(task["why"], task.get("cycle", ())) if "why" in task else None,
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


@handles(ListTasks)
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


@handles(ReadTask)
async def read_task(call: Call, request: ReadTask) -> TaskInfo:
    return await _one(call, request.id)


@handles(RetryTask)
async def retry_task(call: Call, request: RetryTask) -> TaskInfo:
    await tasks.retry(call.board, call.stamp(request), number_in(request.id, "task", field="id"))
    return await _one(call, request.id)


@handles(DiscardTask)
async def discard_task(call: Call, request: DiscardTask) -> None:
    await tasks.discard(call.board, call.stamp(request), number_in(request.id, "task", field="id"))


@handles(ListAgents)
async def list_agents(call: Call, request: ListAgents) -> Page[AgentInfo]:
    names = page_of(await agents.names(call.board), request)
    standings = await agents.standings(call.board, names.items)
    return Page[AgentInfo](
        items=[
            AgentInfo(
                name=agent.name,
                processes=standings[agent.name].processes,
                breaker=standings[agent.name].state,
                tasks=standings[agent.name].tasks,
                triggers=agent.spec.triggers,
                attempts=agent.spec.attempts,
                rate=agent.spec.rate,
            )
            for agent in await agents.load(call.board, names.items)
        ],
        next=names.next,
    )


@handles(RemoveAgent)
async def remove_agent(call: Call, request: RemoveAgent) -> None:
    if request.idempotency_key is None:
        request = request.model_copy(update={"idempotency_key": secrets.token_hex(12)})
    await agents.remove(call.board, call.stamp(request), request.name)


@handles(ListBreakers)
async def list_breakers(call: Call, request: ListBreakers) -> Page[Breaker]:
    await call.caught_up()
    standings = await agents.standings(call.board, await agents.names(call.board))
    breakers = [
        Breaker(
            kind="failure",
            state=standing.state,
            agent=name,
            opened=from_micros(standing.breaker.opened),
            until=from_micros(standing.breaker.until),
            tasks=standing.tasks["ready"],
            why="Different tasks of this agent kept failing. One probe follows the cool-down.",
        )
        for name, standing in standings.items()
        if standing.breaker is not None and standing.state != "closed"
    ]
    breakers += [
        Breaker(
            kind=trip["kind"],
            state="open",
            agent=trip["agent"],
            opened=from_micros(trip["opened"] * 1000),
            chain=chain_id(trip["chain"]),
            cycle=trip.get("cycle", []),
            tasks=trip["parked"],
            why=_reason(trip["why"], trip.get("cycle", ())),
        )
        for trip in await tasks.trips(call.board)
    ]
    page = page_of(breakers, request)
    return Page[Breaker](items=page.items, next=page.next)
