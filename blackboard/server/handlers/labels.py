"""Handles labels."""

import unicodedata
from collections.abc import Mapping, Sequence

from pydantic_core import to_json

from blackboard.model.credentials import reject_credentials
from blackboard.model.errors import InvalidInput, NotFound
from blackboard.model.findings import Label
from blackboard.model.operations.labels import (
    AddLabel,
    AddLabels,
    RemoveLabel,
    RightValue,
    distinct,
    row_error,
)
from blackboard.model.rights import SHARED
from blackboard.model.topics.commands import TopicCommand
from blackboard.model.values import topic_id
from blackboard.server.context import Call
from blackboard.server.handlers.findings import scratch_of
from blackboard.server.handlers.rulings import current_state
from blackboard.server.router import Router
from controller.corroboration.core.quality.topics import finding_for, has_one_value
from controller.corroboration.core.topic import TopicState
from namespaces.stores import findings, labels, names, topic_commands
from namespaces.stores.labels import NewCommand
from namespaces.stores.names import Names

router = Router()


async def stored_rows(call: Call, rows: Sequence[RightValue]) -> tuple[list[RightValue], Names]:
    """The rows, with the names under which their topics are stored."""
    known = await names.lookup(call.board, (r.subject for r in rows), (r.attribute for r in rows))
    stored = (
        {
            "subject": known.stored("subject", row.subject),
            "attribute": known.stored("attribute", row.attribute),
        }
        for row in rows
    )
    return [row.model_copy(update=own) for row, own in zip(rows, stored, strict=True)], known


def _written(known: Names, row: RightValue) -> tuple[str, ...]:
    spelled = known.spelled("subject", row.subject), known.spelled("attribute", row.attribute)
    return () if known.aliases.of_topic(*spelled) == spelled else spelled


def topic_ids(rows: Sequence[RightValue], name: str) -> dict[str, int]:
    """The position of each topic's first row."""
    return {topic_id(r.subject, r.attribute): at for at, r in distinct(rows, name).items()}


def several_values(row: RightValue) -> str:
    return (
        f'"{row.attribute:.80}" of "{row.subject:.80}" is a set or has a `many` policy, so it has '
        "no single right value. A ruling settles one of its values."
    )


def _problem(row: RightValue, topic: TopicState) -> str | None:
    try:
        reject_credentials({"value": row.value}, SHARED, "")
    except InvalidInput as error:
        return error.message
    if not has_one_value(topic):
        return several_values(row)
    if not topic.rules.allows(finding_for(topic, row.value)):
        return f"{to_json(row.value).decode():.80} is not among the policy's choices."
    return None


async def _label(call: Call, request: AddLabel | AddLabels) -> list[Label]:
    given = request.labels if isinstance(request, AddLabels) else [request]
    rows, known = await stored_rows(call, given)
    positions = topic_ids(rows, "labels")
    await call.caught_up()
    problems: dict[str, str | None] = {}
    current: dict[str, TopicCommand] = {}
    audited: set[str] = set()
    async for id, topic in (await scratch_of(call)).topics(list(positions)):
        row, label = rows[positions[id]], topic.overrides.label
        problems[id] = _problem(row, topic)
        if label is not None and to_json(label.value) == to_json(row.value):
            current[id] = label
        if topic.overrides.is_audit:
            audited.add(id)
    _raise_first(problems, positions, rows)
    if isinstance(request, AddLabels) and request.dry_run:
        return []
    new = [
        NewCommand(
            id, rows[at].subject, rows[at].attribute, rows[at].value, _written(known, given[at])
        )
        for id, at in positions.items()
        if id not in current
    ]
    seen = request.if_label if isinstance(request, AddLabel) else None
    for command in await labels.add(call.board, call.write_header(request), "label", new, seen):
        current[topic_id(command.subject, command.attribute)] = command
    return [findings.label_of(current[id], id in audited) for id in positions if id in current]


def _unknown(row: RightValue) -> str:
    advice = "Check the subject and the attribute."
    if not unicodedata.is_normalized("NFC", row.subject):
        advice = "Its accents are separate characters (Unicode NFD), and an id must match exactly."
    return f'Nobody has observed "{row.attribute:.80}" of "{row.subject:.80}". {advice}'


def _raise_first(
    problems: Mapping[str, str | None], positions: Mapping[str, int], rows: Sequence[RightValue]
) -> None:
    for id, at in positions.items():
        if problem := problems[id] if id in problems else _unknown(rows[at]):
            raise row_error("labels", at, problem)


@router.handles(AddLabel)
async def label(call: Call, request: AddLabel) -> Label:
    try:
        stored = await _label(call, request)
    except InvalidInput as error:
        if "problem" not in error.details:
            raise
        raise InvalidInput(error.details["problem"]) from None
    if not stored:
        raise NotFound("The label was stored, and its subject has been forgotten since.")
    return stored[0]


@router.handles(AddLabels)
async def label_many(call: Call, request: AddLabels) -> list[Label]:
    return await _label(call, request)


@router.handles(RemoveLabel)
async def unlabel(call: Call, request: RemoveLabel) -> None:
    _, overrides = await current_state(call, request)
    not_found = None if overrides.label else "This topic has no label, so none was removed."
    header = call.write_header(request)
    await topic_commands.add(
        call.board, header, request, "unlabel", if_label=request.if_label, not_found=not_found
    )
