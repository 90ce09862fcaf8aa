"""Stored topic commands: rulings, merges, labels, audits, questions. Keys call them directives.

| Key | Holds |
|---|---|
| `directives` | seq → `[time, [the fields of a TopicCommand, from kind on]]` |
| `directives_by_topic` | `<topic id><padded seq>`; a question has `~` between the two |
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from pydantic_core import from_json, to_json

from blackboard.model.operations.findings import OnTopic
from blackboard.model.topics.commands import COMMAND_EVENTS, CommandKind, TopicCommand
from blackboard.model.values import TOPIC_ID_CHARS, topic_id
from namespaces.board_store import BoardStore
from namespaces.redis.keys import padded
from namespaces.redis.scripts import Script
from namespaces.stores import names
from namespaces.stores.log import EventFields, LogEntry
from namespaces.stores.writes import WriteHeader, encoded

_ADD = Script("rulings/add_command")


async def add(
    board: BoardStore,
    header: WriteHeader,
    topic: OnTopic,
    kind: CommandKind,
    value: Any = None,
    *,
    values: Sequence[Any] = (),
    reason: str | None = None,
    question: str | None = None,
    judged: bool = False,
    parted: Sequence[str] = (),
    data: Mapping[str, Any] | None = None,
    if_number: int | None = None,
    if_ruling: int | None = None,
    if_label: int | None = None,
    not_found: str | None = None,
) -> int:
    """Returns the command's seq. `if_number` is the `number` that the topic's version must have.

    `if_ruling` is a seq after which the topic must have had no ruling, and `if_label` that of the
    label that it must have. `not_found` is a message to raise as `NotFound`, unless the request is
    a resend.
    """
    seq = None
    while seq is None:
        known = await names.lookup(board, [topic.subject], [topic.attribute])
        written = (
            known.for_write("subject", topic.subject),
            known.for_write("attribute", topic.attribute),
        )
        stored = known.aliases.of_topic(*written)
        record = [kind, header["source"], *stored, value, values, reason]
        if question is not None or judged or parted or stored != written:
            record += [question, judged, parted, () if stored == written else written]
        seq = await board.run(
            _ADD,
            encoded(header),
            COMMAND_EVENTS[kind],
            topic_id(*stored),
            to_json(record),
            to_json(data) if data else "",
            "" if if_number is None else if_number,
            not_found or "",
            known.assumed(),
            "" if if_ruling is None else if_ruling,
            "" if if_label is None else if_label,
        )
    return int(seq)


async def fetch(board: BoardStore, seqs: Iterable[int]) -> dict[int, TopicCommand]:
    """These commands by seq, leaving out any that were erased."""
    wanted = list(seqs)
    records = await board.read("HMGET", "directives", *wanted) if wanted else []
    found = {}
    for seq, record in zip(wanted, records, strict=True):
        if record:
            time, fields = from_json(record)
            found[seq] = TopicCommand(seq, time, *fields)
    return found


async def of_topic(board: BoardStore, topic: str, at: int) -> list[TopicCommand]:
    """A topic's rulings and merges up to a seq, in order."""
    members = await board.read(
        "ZRANGEBYLEX", "directives_by_topic", f"[{topic}", f"[{topic}{padded(at)}"
    )
    return list((await fetch(board, (int(m[len(topic) :], 16) for m in members))).values())


async def topics_with_any(board: BoardStore, limit: int) -> list[str]:
    """The ids of the first topics that have a command."""
    ids: dict[str, None] = {}
    low = b"-"
    while len(ids) < limit and (
        page := await board.read("ZRANGEBYLEX", "directives_by_topic", low, "+", "LIMIT", 0, 1000)
    ):
        ids.update((member[:TOPIC_ID_CHARS].decode(), None) for member in page)
        low = b"(" + page[-1]
    return list(ids)[:limit]


async def event_fields(board: BoardStore, entries: list[LogEntry]) -> list[EventFields | None]:
    """A caller's command is its own record; the controller's entries point to one."""
    seqs = [entry.observation_seq or entry.seq for entry in entries]
    found = await fetch(
        board, {seq for seq, entry in zip(seqs, entries, strict=True) if not entry.observation}
    )
    return [_fields(entry, found.get(seq)) for seq, entry in zip(seqs, entries, strict=True)]


def _fields(entry: LogEntry, command: TopicCommand | None) -> EventFields | None:
    record = entry.observation or command
    if record is None:
        return None
    fields: EventFields = {"subject": record.subject, "attribute": record.attribute}
    if entry.type == "topic.asked" or entry.type.startswith("ask."):
        # An agent that is asked must not learn what the others answered.
        is_question = command is not None and command.kind == "ask"
        details, question = (record.value, record.question) if is_question else (None, None)
        return {**fields, "details": details, "question": question}
    fields["value"] = record.value
    if command is not None and entry.type.startswith("ruling."):
        fields.update(reason=command.reason, by=command.by)
    elif command is not None and entry.type.startswith(("label.", "audit.")):
        fields["by"] = command.by
    elif command is not None and not entry.observation_seq:
        fields.update(values=list(command.values), by=command.by)
    return fields
