"""Steering how topics are weighed: policies, rulings, merges, questions and verdicts."""

import math
from typing import Any

from blackboard.model.errors import ControllerBehind, Forbidden, InvalidInput, NotFound
from blackboard.model.findings import Policy, Ruling, Topic
from blackboard.model.operations.corroborating import (
    Ask,
    Comparison,
    Judge,
    ListPolicies,
    MakeRuling,
    MergeValues,
    OnTopic,
    PolicyFields,
    ReadComparisons,
    RemovePolicy,
    SetPolicy,
    UnmergeValues,
    WithdrawRuling,
)
from blackboard.model.record import Page
from blackboard.model.topics.versions import PROMOTED, UNSEEN, Row, Version
from blackboard.model.topics.wordings import Orders
from blackboard.model.values import topic_id, value_key
from blackboard.server.calls import Call, handles, page_of
from blackboard.server.handlers.findings import policies_of, topic_of
from controller.corroboration.asking import COMPARED, offers
from controller.corroboration.upkeep import REWEIGHING
from namespaces import agents, boards, directives, findings, topics

_REWEIGHING_SECONDS = 5.0
_MOST_COMPARED = 20


async def _state(call: Call, request: OnTopic) -> tuple[Version, Orders]:
    """The topic's version, and all that has been ordered on it."""
    id, head = topic_id(request.subject, request.attribute), await boards.progress(call.board)
    if not await call.reached(head.head, 5):
        raise ControllerBehind(
            "The controller has not caught up within 5 s, so nothing was changed. "
            "Call settle() first if it is busy; otherwise check that a controller is running."
        )
    versions, _ = await topics.scan(call.board, prefix=id, count=1)
    return versions.get(id, UNSEEN), Orders(await directives.of_topic(call.board, id, head.head))


async def _reweighed(call: Call) -> None:
    """Waits a while for a changed policy to reach old topics, so that the next read shows it."""

    async def look() -> bool | None:
        progress = await boards.progress(call.board, call.rights.name)
        return (progress.cursor >= progress.last_write and REWEIGHING not in progress.busy) or None

    await call.board.until(look, "progress", timeout=_REWEIGHING_SECONDS)


@handles(SetPolicy)
async def set_policy(call: Call, request: SetPolicy) -> Policy:
    policy = Policy(**request.model_dump(include={"attribute", *PolicyFields.model_fields}))
    await directives.set_policy(call.board, call.stamp(request), request.attribute, policy)
    await _reweighed(call)
    return policy


@handles(RemovePolicy)
async def remove_policy(call: Call, request: RemovePolicy) -> None:
    await directives.set_policy(call.board, call.stamp(request), request.attribute, None)
    await _reweighed(call)


@handles(ListPolicies)
async def list_policies(call: Call, request: ListPolicies) -> Page[Policy]:
    return page_of(list(await policies_of(call)), request)


@handles(MakeRuling)
async def make_ruling(call: Call, request: MakeRuling) -> Ruling:
    number = None
    if request.if_version is not None:
        version, _ = await _state(call, request)
        # The script refuses, not the handler: a ruling that is sent twice has changed the version.
        number = version.number if version.written == request.if_version else -1
    seq = await directives.add(
        call.board,
        call.stamp(request),
        "rule",
        request.subject,
        request.attribute,
        request.value,
        reason=request.reason,
        if_number=number,
    )
    directive = (await directives.fetch(call.board, [seq])).get(seq)
    if directive is None:
        raise NotFound("The ruling was made, and its subject has been forgotten since.")
    return findings.ruling_of(directive)


@handles(WithdrawRuling)
async def withdraw_ruling(call: Call, request: WithdrawRuling) -> None:
    _, orders = await _state(call, request)
    standing = await directives.fetch(call.board, [ruled.seq for ruled in orders.rulings[-1:]])
    await directives.add(
        call.board,
        call.stamp(request),
        "withdraw",
        request.subject,
        request.attribute,
        next((ruling.value for ruling in standing.values()), None),
        reason=request.reason,
        missing=None if standing else "No ruling stands on this topic, so none was withdrawn.",
    )


@handles(MergeValues)
async def merge(call: Call, request: MergeValues) -> Topic:
    subject, attribute, stamp = request.subject, request.attribute, call.stamp(request)
    if {value_key(value) for value in request.values} == {value_key(request.into)}:
        raise InvalidInput("values must hold a wording other than into.", field="values")
    await directives.add(
        call.board, stamp, "merge", subject, attribute, request.into, values=request.values
    )
    await call.caught_up()
    return await topic_of(call, subject, attribute)


@handles(UnmergeValues)
async def unmerge(call: Call, request: UnmergeValues) -> Topic:
    subject, attribute, stamp = request.subject, request.attribute, call.stamp(request)
    _, orders = await _state(call, request)
    missing = None
    if not orders.merges or any(value_key(v) not in orders.merges for v in request.values):
        missing = "That is not merged on this topic. The topic's `merges` lists what is."
    await directives.add(
        call.board, stamp, "unmerge", subject, attribute, values=request.values, missing=missing
    )
    await call.caught_up()
    return await topic_of(call, subject, attribute)


@handles(Ask)
async def ask(call: Call, request: Ask) -> Topic:
    subject, attribute = request.subject, request.attribute
    terms = {"budget": request.budget, "timeout": request.timeout}
    seq = await directives.add(
        call.board, call.stamp(request), "ask", subject, attribute, request.details, data=terms
    )

    async def look() -> bool | None:
        return not await topics.is_asked(call.board, topic_id(subject, attribute)) or None

    await call.derived_at(seq)
    if request.wait:
        await call.board.until(look, "asks", timeout=request.timeout or math.inf)
    return await topic_of(call, subject, attribute)


async def _require_judge(call: Call, attribute: str) -> None:
    name = call.rights.name
    if not any(offers(a, COMPARED, attribute) for a in await agents.load(call.board, [name])):
        raise Forbidden(
            f'"{name}" is not a judge of this attribute. Declare one with Agent.matches, '
            "or merge as an operator."
        )


def _row_of(value: Any, version: Version, orders: Orders) -> Row | None:
    """The finding of a wording that a judge may still merge."""
    key = value_key(value)
    if key in orders.parted:
        return None
    return next((row for row in version.rows if row.key == orders.merges.get(key, key)), None)


@handles(ReadComparisons)
async def comparisons(call: Call, request: ReadComparisons) -> list[Comparison]:
    await _require_judge(call, request.attribute)
    version, orders = await _state(call, request)
    own = _row_of(request.value, version, orders)
    if own is None or own.key != value_key(request.value):
        return []
    others = [row for row in version.rows if row is not own and row.key not in orders.parted]
    others = others[:_MOST_COMPARED]
    spelled = await findings.records(call.board, (row.ref for row in others))
    kept = await directives.verdicts(
        call.board, request.attribute, own.key, [r.key for r in others]
    )
    return [
        Comparison(value=spelled[row.ref].value, same=same)
        for row, same in zip(others, kept, strict=True)
        if row.ref in spelled
    ]


@handles(Judge)
async def judge(call: Call, request: Judge) -> None:
    await _require_judge(call, request.attribute)
    board, pair, stamp = call.board, (request.first, request.second), call.stamp(request)
    # Keeping a verdict twice does no harm, so the resend key is left for the merge.
    unkeyed = call.stamp(request.model_copy(update={"idempotency_key": None}))
    first, second = map(value_key, pair)
    await directives.keep_verdict(board, unkeyed, request.attribute, first, second, request.same)
    if not request.same:
        return
    version, orders = await _state(call, request)
    rows = {row for value in pair if (row := _row_of(value, version, orders))}
    if len(rows) == 2:
        # Keeping a promoted wording spares its readers a demotion and a second promotion.
        shown = min(rows, key=lambda row: (row.status != PROMOTED, row.ref))
        for into in (await findings.records(board, [shown.ref])).values():
            await directives.add(
                board, stamp, "merge", request.subject, request.attribute, into.value, values=pair
            )
