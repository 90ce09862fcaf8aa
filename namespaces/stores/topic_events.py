"""The fields of events about topics: those of their record, and what the topic adds to them."""

from collections.abc import Mapping
from typing import NamedTuple

from blackboard.model.findings import Policy
from blackboard.model.topics.choices import choices_of
from blackboard.model.topics.record import TopicRecord
from blackboard.model.topics.versions import HAS_RECORD, TopicVersion
from blackboard.model.values import TOPIC_ID_CHARS, value_key
from namespaces.board_store import BoardStore
from namespaces.stores import findings, policies, topic_commands, topics
from namespaces.stores.log import EventFields, LogEntry

_OF_FINDINGS = ("finding.", "conflict.")


class TopicContext(NamedTuple):
    """What decides how a topic's values are read."""

    record: TopicRecord
    policy: Policy
    given_question: str | None

    def question(self, subject: str) -> str | None:
        return self.given_question or self.policy.question_for(subject)


async def contexts(
    board: BoardStore, versions: Mapping[str, TopicVersion], known: Mapping[int, Policy] = {}
) -> dict[str, TopicContext]:
    """For those of the topics that have a record. `known` policies need not be stored yet."""
    versions = {id: version for id, version in versions.items() if version.flags & HAS_RECORD}
    if not versions:
        return {}
    by_seq = {**known, **await policies.fetch(board, (v.policy for v in versions.values()))}
    given = await findings.records(
        board, filter(None, (v.record.question for v in versions.values()))
    )
    questions = {seq: record.question for seq, record in given.items()}
    return {
        id: TopicContext(
            v.record, by_seq.get(v.policy) or Policy(), questions.get(v.record.question)
        )
        for id, v in versions.items()
    }


def may_have_record(entry: LogEntry) -> bool:
    """The controller names the finding in its events only on a topic that has a record."""
    return not entry.type.startswith(_OF_FINDINGS) or "finding" in (entry.data or ())


async def event_fields(board: BoardStore, entries: list[LogEntry]) -> list[EventFields | None]:
    described = await topic_commands.event_fields(board, entries)
    found: dict[str, TopicContext] = {}
    if ids := {entry.ref for entry in entries if entry.ref and may_have_record(entry)}:
        stored, _ = await topics.load(board, ids, at=max(entry.seq for entry in entries))
        found = await contexts(board, {id: topic.version for id, topic in stored.items()})
    for entry, fields in zip(entries, described, strict=True):
        if fields is not None:
            _complete(fields, entry, found.get(entry.ref or ""))
    return described


def _complete(fields: EventFields, entry: LogEntry, topic: TopicContext | None) -> None:
    fields["question"] = (topic and topic.question(fields["subject"])) or fields.get("question")
    if not entry.type.startswith(_OF_FINDINGS):
        return
    if (finding := (entry.data or {}).get("finding")) is None:
        fields["finding"] = f"{entry.ref}{value_key(fields['value'])}"
    elif topic and topic.record.matched and topic.policy.choices:
        id = finding[TOPIC_ID_CHARS:]
        key = next((key for key, own in topic.record.ids.items() if own == id), id)
        fields["value"] = choices_of(topic.policy.choices).values.get(key, fields["value"])
