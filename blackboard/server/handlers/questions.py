"""Handles `ask`, and judges' comparisons of wordings."""

import math
from typing import Any

from blackboard.model.errors import Forbidden
from blackboard.model.findings import Topic
from blackboard.model.operations.questions import Ask, Comparison, Judge, ReadComparisons
from blackboard.model.topics.versions import PROMOTED, FindingState, TopicVersion
from blackboard.model.topics.wordings import Overrides
from blackboard.model.values import topic_id, value_key
from blackboard.server.context import Call
from blackboard.server.handlers.findings import topic_of
from blackboard.server.handlers.rulings import current_state
from blackboard.server.router import Router
from controller.corroboration.questions import COMPARED, has_declared
from namespaces.stores import agents, findings, questions, topic_commands, topics

router = Router()

_MAX_COMPARED = 20


@router.handles(Ask)
async def ask(call: Call, request: Ask) -> Topic:
    subject, attribute = request.subject, request.attribute
    header = call.write_header(request)
    data = {"budget": request.budget, "timeout": request.timeout}
    seq = await topic_commands.add(
        call.board, header, request, "ask", request.details, question=request.question, data=data
    )

    async def is_closed() -> bool | None:
        return not await topics.is_asked(call.board, topic_id(subject, attribute)) or None

    await call.derived_at(seq)
    if request.wait:
        await call.board.until(is_closed, "asks", timeout=request.timeout or math.inf)
    return await topic_of(call, subject, attribute)


async def _require_judge(call: Call, attribute: str) -> None:
    name = call.rights.name
    if not any(has_declared(a, COMPARED, attribute) for a in await agents.load(call.board, [name])):
        raise Forbidden(
            f'"{name}" is not a judge of this attribute. Declare one with Agent.matches, '
            "or merge as an operator."
        )


def _row_of(value: Any, version: TopicVersion, overrides: Overrides) -> FindingState | None:
    """The finding of a wording that a judge may still merge."""
    key = value_key(value)
    if key in overrides.unmerged:
        return None
    return next((row for row in version.rows if row.key == overrides.merges.get(key, key)), None)


@router.handles(ReadComparisons)
async def comparisons(call: Call, request: ReadComparisons) -> list[Comparison]:
    await _require_judge(call, request.attribute)
    version, overrides = await current_state(call, request)
    own = _row_of(request.value, version, overrides)
    if own is None or own.key != value_key(request.value):
        return []
    others = [row for row in version.rows if row is not own and row.key not in overrides.unmerged]
    others = others[:_MAX_COMPARED]
    records = await findings.records(call.board, (row.ref for row in others))
    keys = [row.key for row in others]
    verdicts = await questions.verdicts(call.board, request.attribute, own.key, keys)
    return [
        Comparison(value=records[row.ref].value, same=same)
        for row, same in zip(others, verdicts, strict=True)
        if row.ref in records
    ]


@router.handles(Judge)
async def judge(call: Call, request: Judge) -> None:
    await _require_judge(call, request.attribute)
    board, header, pair = call.board, call.write_header(request), (request.first, request.second)
    # Saving a verdict twice is harmless, so the idempotency key is left for the merge.
    unkeyed = call.write_header(request.model_copy(update={"idempotency_key": None}))
    first, second = map(value_key, pair)
    await questions.save_verdict(board, unkeyed, request.attribute, first, second, request.same)
    if not request.same:
        return
    version, overrides = await current_state(call, request)
    rows = {row for value in pair if (row := _row_of(value, version, overrides))}
    if len(rows) == 2:
        # Keeping a promoted wording spares its readers a demotion and a second promotion.
        shown = min(rows, key=lambda row: (row.status != PROMOTED, row.ref))
        for into in (await findings.records(board, [shown.ref])).values():
            await topic_commands.add(
                board, header, request, "merge", into.value, values=pair, judged=True
            )
