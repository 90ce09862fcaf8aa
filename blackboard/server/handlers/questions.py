"""Handles `ask`, and judges' comparisons of wordings."""

import math
from typing import Any

from blackboard.model.credentials import reject_credentials
from blackboard.model.errors import Forbidden
from blackboard.model.findings import Topic
from blackboard.model.operations.questions import (
    DEFAULT_ASKED,
    MAX_ASKED,
    Ask,
    Comparison,
    Judge,
    ReadComparisons,
)
from blackboard.model.rights import SHARED
from blackboard.model.topics.judges import may_judge
from blackboard.model.topics.versions import PROMOTED, FindingState, TopicVersion
from blackboard.model.topics.wordings import Overrides
from blackboard.model.values import value_key
from blackboard.server.context import Call
from blackboard.server.handlers.findings import policies_of, topic_id_of, topic_of
from blackboard.server.handlers.rulings import current_state
from blackboard.server.router import Router
from controller.corroboration.core.questions import AskLimits
from controller.corroboration.roster import COMPARED, handler_for
from namespaces.stores import agents, findings, names, questions, topic_commands, topics, verdicts
from namespaces.stores.verdicts import VerdictScope

router = Router()

_MAX_COMPARED = 20
_CLOSE_TIMEOUT = 0.25
"""How long the controller has to close a question whose time is up."""


@router.handles(Ask)
async def ask(call: Call, request: Ask) -> Topic:
    shown = request.model_dump(include={"subject", "attribute", "question", "details"})
    reject_credentials(shown, SHARED, call.rights.name)
    subject, attribute = await names.of_topic(call.board, request.subject, request.attribute)
    header, budget = call.write_header(request), request.budget
    if budget is None:
        quorum = (await policies_of(call)).rules(attribute).policy.quorum or 0
        budget = min(max(DEFAULT_ASKED, request.parallel, quorum), MAX_ASKED)
    data = AskLimits(budget, request.timeout, request.parallel, request.max_spend)._asdict()
    seq = await topic_commands.add(
        call.board, header, request, "ask", request.details, question=request.question, data=data
    )
    # Another spelling of a new name may have been stored first.
    id = await topic_id_of(call, request)

    async def is_closed() -> bool | None:
        return not await topics.is_asked(call.board, id) or None

    await call.derived_at(seq)
    if not request.wait:
        return await topic_of(call, subject, attribute)
    timeout = request.timeout + _CLOSE_TIMEOUT if request.timeout else math.inf
    has_ended = await call.board.until(is_closed, "asks", timeout=timeout)
    topic = await topic_of(call, subject, attribute)
    if topic.promoted:
        return topic
    ending = await questions.last_ending(call.board, id) if has_ended else None
    why = ending.explain(topic.why) if ending else f"{topic.why} The asking goes on."
    return topic.model_copy(update={"why": why})


async def _require_judge(call: Call, attribute: str) -> None:
    name, aliases = call.rights.name, await names.aliases(call.board)
    if not any(
        handler_for(a, COMPARED, attribute, aliases) for a in await agents.load(call.board, [name])
    ):
        raise Forbidden(
            f'"{name}" is not a judge of this attribute. Declare one with Agent.matches, '
            "or merge as an operator."
        )


async def _is_counted(call: Call, request: ReadComparisons | Judge) -> bool:
    """Whether the caller's verdict would count now. The controller checks again later."""
    topic = await topic_of(call, request.subject, request.attribute)
    sources = (each.source for finding in topic.findings for each in finding.observations)
    return may_judge(call.rights.name, topic.policy.judges, sources)


def _scope(call: Call, request: ReadComparisons | Judge) -> VerdictScope:
    return VerdictScope(request.attribute, call.rights.name, request.version, request.question)


def _row_of(value: Any, version: TopicVersion, overrides: Overrides) -> FindingState | None:
    """The finding of a wording that a judge may still merge."""
    key = value_key(value)
    if key in overrides.unmerged:
        return None
    finding = version.record.finding_of(overrides.merges.get(key, key))
    return next((row for row in version.rows if row.key == finding), None)


@router.handles(ReadComparisons)
async def comparisons(call: Call, request: ReadComparisons) -> list[Comparison]:
    await _require_judge(call, request.attribute)
    version, overrides = await current_state(call, request)
    key, own = value_key(request.value), _row_of(request.value, version, overrides)
    if own is None or overrides.merges.get(key, key) != key or not await _is_counted(call, request):
        return []
    others = [row for row in version.rows if row is not own and row.key not in overrides.unmerged]
    others = others[:_MAX_COMPARED]
    records = await findings.records(call.board, (row.ref for row in others))
    values = [records[row.ref].value for row in others if row.ref in records]
    cached = await verdicts.fetch(
        call.board, _scope(call, request), key, list(map(value_key, values))
    )
    return [Comparison(value=value, same=same) for value, same in zip(values, cached, strict=True)]


@router.handles(Judge)
async def judge(call: Call, request: Judge) -> None:
    await _require_judge(call, request.attribute)
    board, header, pair = call.board, call.write_header(request), (request.first, request.second)
    version, overrides = await current_state(call, request)
    if not await _is_counted(call, request):
        raise Forbidden(
            f'The verdicts of "{call.rights.name}" do not count on this topic: the policy lists '
            "other judges, or it lists none and this one has an observation here."
        )
    rows = {row for value in pair if (row := _row_of(value, version, overrides))}
    if len(rows) < 2:
        return  # They were merged meanwhile, or one was erased and must leave no trace.
    # Saving a verdict twice is harmless, so the idempotency key is left for the merge.
    unkeyed = call.write_header(request.model_copy(update={"idempotency_key": None}))
    keys = list(map(value_key, pair))
    await verdicts.save(board, unkeyed, _scope(call, request), keys, request.same)
    if request.same:
        # Keeping a promoted wording spares its readers a demotion and a second promotion.
        shown = min(rows, key=lambda row: (row.status != PROMOTED, row.ref))
        for into in (await findings.records(board, [shown.ref])).values():
            await topic_commands.add(
                board, header, request, "merge", into.value, values=pair, judged=True
            )
