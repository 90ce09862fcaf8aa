"""Handles registering, listing and removing agents, and listing their breakers."""

import secrets
from itertools import islice

from blackboard.model.dispatch import AgentInfo, Breaker
from blackboard.model.events import chain_id
from blackboard.model.explanations import Explanation
from blackboard.model.operations.agents import (
    Explain,
    Leave,
    ListAgents,
    ListBreakers,
    RegisterAgent,
    Registration,
    RemoveAgent,
)
from blackboard.model.record import Page, from_micros
from blackboard.model.spending import format_dollars, parse_limit
from blackboard.model.trigger_checks import trigger_warnings
from blackboard.server.context import Call, paginate
from blackboard.server.explain.explainer import explain
from blackboard.server.handlers.tasks import reason_text
from blackboard.server.router import Router
from controller.fairness import pause_if_due
from namespaces.stores import agents, tasks

router = Router()

_MAX_WARNINGS = 20


@router.handles(ListAgents)
async def list_agents(call: Call, request: ListAgents) -> Page[AgentInfo]:
    names = paginate(await agents.names(call.board), request)
    statuses = await agents.statuses(call.board, names.items)
    return Page[AgentInfo](
        items=[
            AgentInfo(
                name=agent.name,
                processes=statuses[agent.name].processes,
                breaker=statuses[agent.name].state,
                tasks=statuses[agent.name].tasks,
                triggers=agent.triggers,
                attempts=agent.spec.attempts,
                rate=agent.spec.rate,
                max_spend=agent.spec.max_spend,
                spent=statuses[agent.name].spent,
            )
            for agent in await agents.load(call.board, names.items)
        ],
        next=names.next,
    )


@router.handles(Explain)
async def explain_agent(call: Call, request: Explain) -> Explanation:
    return await explain(call, request.agent, request.event)


@router.handles(RemoveAgent)
async def remove_agent(call: Call, request: RemoveAgent) -> None:
    if request.idempotency_key is None:
        request = request.model_copy(update={"idempotency_key": secrets.token_hex(12)})
    await agents.remove(call.board, call.write_header(request), request.name)


@router.handles(ListBreakers)
async def list_breakers(call: Call, request: ListBreakers) -> Page[Breaker]:
    await call.caught_up()
    statuses = await agents.statuses(call.board, await agents.names(call.board))
    breakers = [
        Breaker(
            kind="failure",
            state=status.state,
            agent=name,
            opened=from_micros(status.breaker.opened),
            until=from_micros(status.breaker.until),
            tasks=status.tasks["ready"],
            why="Different tasks of this agent kept failing. One probe follows the cool-down.",
        )
        for name, status in statuses.items()
        if status.breaker is not None and status.state != "closed"
    ]
    spent = {name: each.spend_breaker for name, each in statuses.items() if each.spend_breaker}
    breakers += [
        Breaker(
            kind="spend",
            state="open",
            agent=agent.name,
            opened=from_micros(breaker.opened),
            until=from_micros(breaker.until) if breaker.until else None,
            tasks=statuses[agent.name].tasks["ready"],
            why=f"It has spent {format_dollars(breaker.spent)}, and may spend "
            f"{parse_limit(agent.spec.max_spend)}. To go on now, start it with a higher max_spend.",
        )
        for agent in await agents.load(call.board, list(spent))
        if (breaker := spent[agent.name]) and agent.spec.max_spend
    ]
    breakers += [
        Breaker(
            kind=stored["kind"],
            state="open",
            agent=stored["agent"],
            opened=from_micros(stored["opened"] * 1000),
            chain=chain_id(stored["chain"]),
            cycle=stored.get("cycle", []),
            tasks=stored["parked"],
            why=reason_text(stored["why"], stored.get("cycle", ())),
        )
        for stored in await tasks.chain_breakers(call.board)
    ]
    page = paginate(breakers, request)
    return Page[Breaker](items=page.items, next=page.next)


@router.handles(RegisterAgent)
async def register(call: Call, request: RegisterAgent) -> Registration | None:
    for schedule in (trigger.schedule for trigger in request.triggers if trigger.schedule):
        await pause_if_due()
        schedule.require_ticks()
    header, defaults = call.write_header(request), call.services.settings.dispatch
    version = await agents.register(call.board, header, request, call.rights, defaults)
    if not request.describe:
        return None
    warnings = (warning for t in request.triggers for warning in trigger_warnings(t, call.rights))
    return Registration(version=version, warnings=list(islice(warnings, _MAX_WARNINGS)))


@router.handles(Leave)
async def leave(call: Call, request: Leave) -> None:
    await agents.leave(call.board, call.rights.name, request.worker)
