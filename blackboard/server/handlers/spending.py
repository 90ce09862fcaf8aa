"""Handles reports of what tasks cost, and their totals."""

from blackboard.model.errors import NotFound
from blackboard.model.events import chain_id
from blackboard.model.operations.spending import ListSpending, Spend
from blackboard.model.record import Page
from blackboard.model.rights import is_private
from blackboard.model.spending import Spending, to_nanos
from blackboard.server.context import Call, parse_id
from blackboard.server.router import Router
from namespaces.stores import events, spending, tasks
from namespaces.stores.runs import queries

router = Router()


@router.handles(Spend)
async def spend(call: Call, request: Spend) -> None:
    number = parse_id(request.task, "task", field="task")
    found = await tasks.fetch(call.board, [number])
    if not found or found[0]["agent"] != call.rights.name:
        raise NotFound(f'"{call.rights.name}" has no {request.task}. Report only your own tasks.')
    attribute = None
    async for event in events.fetch(call.board, tasks.seqs_of(found[0])[-1:]):
        attribute = None if is_private(event.namespace or "") else event.attribute
    await spending.add(
        call.board,
        call.write_header(request),
        number,
        to_nanos(request.usd),
        request.tokens,
        attribute,
        request.run,
    )


@router.handles(ListSpending)
async def list_spending(call: Call, request: ListSpending) -> Page[Spending]:
    start = parse_id(request.page or "0", field="page")
    if request.by == "attribute":
        await call.caught_up()
    totals = await spending.totals(call.board, request.by, start, request.limit)
    next_page = str(start + request.limit) if len(totals) == request.limit else None
    if request.by == "chain":
        totals = [each.model_copy(update={"name": chain_id(int(each.name))}) for each in totals]
    elif request.by == "run":
        runs = await queries.headers_by_key(call.board, (each.name for each in totals))
        totals = [
            each.model_copy(update={"name": run["id"]})
            for each in totals
            if (run := runs.get(each.name)) and call.rights.may_read_run(run.get("private"))
        ]
    return Page[Spending](items=totals, next=next_page)
