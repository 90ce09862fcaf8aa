"""Rulings, merges, questions, policies and verdicts: what callers order about topics.

| Key | Holds |
|---|---|
| `directives` | seq → `[time, [kind, by, subject, attribute, value, values, reason]]` |
| `directives_by_topic` | `<topic id><padded seq>`; a question has `~` between the two |
| `policies`, `applied_policies` | pattern → seq: as set, and as far as the controller has come |
| `policy_records` | seq → a policy, kept for the versions that were weighed under it |
| `verdicts` | `<attribute id><value key><value key>` → whether a judge found them the same |
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from pydantic_core import from_json, to_json

from blackboard.model.findings import Policy
from blackboard.model.topics.directives import DIRECTIVE_EVENTS, Directive, DirectiveKind
from blackboard.model.values import attribute_id, subject_id, topic_id
from namespaces.events import Fields, describes
from namespaces.keys import padded
from namespaces.log import Entry
from namespaces.scripts import Script
from namespaces.store import BoardStore
from namespaces.writes import Stamp, encoded

_DIRECT = Script("topics/direct")
_ERASE = Script("topics/erase_directives")
_SET_POLICY = Script("topics/set_policy")
_KEEP_VERDICT = Script("topics/keep_verdict")


async def add(
    board: BoardStore,
    stamp: Stamp,
    kind: DirectiveKind,
    subject: str,
    attribute: str,
    value: Any = None,
    *,
    values: Sequence[Any] = (),
    reason: str | None = None,
    data: Mapping[str, Any] | None = None,
    if_number: int | None = None,
    missing: str | None = None,
) -> int:
    """Gives its seq. `if_number` is the `number` that the topic's version must have.

    `missing` says what there is not to undo. It is raised as `NotFound`, unless this is a resend.
    """
    seq = await board.run(
        _DIRECT,
        encoded(stamp),
        DIRECTIVE_EVENTS[kind],
        topic_id(subject, attribute),
        to_json([kind, stamp["source"], subject, attribute, value, values, reason]),
        to_json(data) if data else "",
        "" if if_number is None else if_number,
        missing or "",
    )
    return int(seq)


async def fetch(board: BoardStore, seqs: Iterable[int]) -> dict[int, Directive]:
    """These directives by seq, leaving out any that were erased."""
    wanted = list(seqs)
    records = await board.read("HMGET", "directives", *wanted) if wanted else []
    found = {}
    for seq, record in zip(wanted, records, strict=True):
        if record:
            time, fields = from_json(record)
            found[seq] = Directive(seq, time, *fields)
    return found


async def of_topic(board: BoardStore, topic: str, at: int) -> list[Directive]:
    """A topic's rulings and merges up to a seq, in order."""
    members = await board.read(
        "ZRANGEBYLEX", "directives_by_topic", f"[{topic}", f"[{topic}{padded(at)}"
    )
    return list((await fetch(board, (int(m[len(topic) :], 16) for m in members))).values())


async def erase_subject(board: BoardStore, subject: str) -> int:
    """Erases a subject's rulings, merges and questions, and has its topics weighed again."""
    count = 0
    while erased := await board.run(_ERASE, subject_id(subject)):
        count += erased
    return count


async def set_policy(board: BoardStore, stamp: Stamp, pattern: str, policy: Policy | None) -> None:
    record = "" if policy is None else policy.model_dump_json()
    await board.run(_SET_POLICY, encoded(stamp), pattern, record)


async def policy_records(board: BoardStore, seqs: Iterable[int]) -> dict[int, Policy]:
    wanted = [seq for seq in set(seqs) if seq]
    records = await board.read("HMGET", "policy_records", *wanted) if wanted else []
    return {
        seq: Policy.model_validate_json(record)
        for seq, record in zip(wanted, records, strict=True)
        if record
    }


async def policies(board: BoardStore) -> dict[int, Policy]:
    """Those that the board has set, by seq."""
    return await policy_records(board, map(int, await board.read("HVALS", "policies")))


def _pair(attribute: str, first: str, second: str) -> str:
    return attribute_id(attribute) + min(first, second) + max(first, second)


async def keep_verdict(
    board: BoardStore, stamp: Stamp, attribute: str, first: str, second: str, same: bool
) -> None:
    await board.run(_KEEP_VERDICT, encoded(stamp), _pair(attribute, first, second), int(same))


async def verdicts(
    board: BoardStore, attribute: str, key: str, others: Sequence[str]
) -> list[bool | None]:
    pairs = [_pair(attribute, key, other) for other in others]
    found = await board.read("HMGET", "verdicts", *pairs) if pairs else []
    return [None if verdict is None else verdict == b"1" for verdict in found]


@describes("finding", "conflict", "ruling", "topic", "ask")
async def _topic_events(board: BoardStore, entries: list[Entry]) -> list[Fields | None]:
    """A caller's directive is its own record; the controller's entries point to one."""
    seqs = [entry.observation_seq or entry.seq for entry in entries]
    found = await fetch(
        board, {seq for seq, entry in zip(seqs, entries, strict=True) if not entry.observation}
    )
    return [_fields(entry, found.get(seq)) for seq, entry in zip(seqs, entries, strict=True)]


def _fields(entry: Entry, directive: Directive | None) -> Fields | None:
    record = entry.observation or directive
    if record is None:
        return None
    fields: Fields = {"subject": record.subject, "attribute": record.attribute}
    if entry.type == "topic.asked" or entry.type.startswith("ask."):
        # An agent that is asked must not learn what the others answered.
        is_question = directive is not None and directive.kind == "ask"
        return {**fields, "details": record.value if is_question else None}
    fields["value"] = record.value
    if directive is not None and entry.type.startswith("ruling."):
        fields.update(reason=directive.reason, by=directive.by)
    elif directive is not None and not entry.observation_seq:
        fields.update(values=list(directive.values), by=directive.by)
    return fields


@describes("policy")
async def _policy_events(board: BoardStore, entries: list[Entry]) -> list[Fields | None]:
    seqs = [int(entry.ref or 0) for entry in entries]
    found = await policy_records(board, seqs)
    return [found[seq].model_dump() if seq in found else None for seq in seqs]
