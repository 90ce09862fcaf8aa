"""Handles rulings and merges."""

from blackboard.model.errors import ControllerBehind, InvalidInput, NotFound
from blackboard.model.findings import Ruling, Topic
from blackboard.model.operations.findings import OnTopic
from blackboard.model.operations.rulings import (
    MakeRuling,
    MergeValues,
    UnmergeValues,
    WithdrawRuling,
)
from blackboard.model.topics.versions import UNSEEN, TopicVersion
from blackboard.model.topics.wordings import Overrides
from blackboard.model.values import topic_id, value_key
from blackboard.server.context import Call
from blackboard.server.handlers.findings import topic_of
from blackboard.server.router import Router
from namespaces.stores import boards, findings, topic_commands, topics

router = Router()


async def current_state(call: Call, request: OnTopic) -> tuple[TopicVersion, Overrides]:
    """The topic's version, and all that has been ordered on it."""
    id, head = topic_id(request.subject, request.attribute), await boards.progress(call.board)
    if not await call.reached(head.head, 5):
        raise ControllerBehind(
            "The controller has not caught up within 5 s, so nothing was changed. "
            "Call settle() first if it is busy; otherwise check that a controller is running."
        )
    versions, _ = await topics.scan(call.board, prefix=id, count=1)
    return versions.get(id, UNSEEN), Overrides(
        await topic_commands.of_topic(call.board, id, head.head)
    )


@router.handles(MakeRuling)
async def make_ruling(call: Call, request: MakeRuling) -> Ruling:
    number = None
    if request.if_version is not None:
        version, _ = await current_state(call, request)
        # The script refuses, not the handler: a ruling that is sent twice has changed the version.
        number = version.number if version.written == request.if_version else -1
    seq = await topic_commands.add(
        call.board,
        call.write_header(request),
        "rule",
        request.subject,
        request.attribute,
        request.value,
        reason=request.reason,
        if_number=number,
    )
    directive = (await topic_commands.fetch(call.board, [seq])).get(seq)
    if directive is None:
        raise NotFound("The ruling was made, and its subject has been forgotten since.")
    return findings.ruling_of(directive)


@router.handles(WithdrawRuling)
async def withdraw_ruling(call: Call, request: WithdrawRuling) -> None:
    _, orders = await current_state(call, request)
    standing = await topic_commands.fetch(call.board, [ruled.seq for ruled in orders.rulings[-1:]])
    await topic_commands.add(
        call.board,
        call.write_header(request),
        "withdraw",
        request.subject,
        request.attribute,
        next((ruling.value for ruling in standing.values()), None),
        reason=request.reason,
        missing=None if standing else "No ruling stands on this topic, so none was withdrawn.",
    )


@router.handles(MergeValues)
async def merge(call: Call, request: MergeValues) -> Topic:
    subject, attribute, write_header = (
        request.subject,
        request.attribute,
        call.write_header(request),
    )
    if {value_key(value) for value in request.values} == {value_key(request.into)}:
        raise InvalidInput("values must hold a wording other than into.", field="values")
    await topic_commands.add(
        call.board, write_header, "merge", subject, attribute, request.into, values=request.values
    )
    await call.caught_up()
    return await topic_of(call, subject, attribute)


@router.handles(UnmergeValues)
async def unmerge(call: Call, request: UnmergeValues) -> Topic:
    subject, attribute, write_header = (
        request.subject,
        request.attribute,
        call.write_header(request),
    )
    _, orders = await current_state(call, request)
    missing = None
    if not orders.merges or any(value_key(v) not in orders.merges for v in request.values):
        missing = "That is not merged on this topic. The topic's `merges` lists what is."
    await topic_commands.add(
        call.board,
        write_header,
        "unmerge",
        subject,
        attribute,
        values=request.values,
        missing=missing,
    )
    await call.caught_up()
    return await topic_of(call, subject, attribute)
