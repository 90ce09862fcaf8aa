"""Tells whether a trigger's `value=` is one finding with an event's value, on its topic."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any

from blackboard.model.events import Event
from blackboard.model.findings import Policy
from blackboard.model.observations import ABSTENTION_KEY
from blackboard.model.rights import is_private
from blackboard.model.topics.record import TopicRecord
from blackboard.model.topics.versions import TopicVersion
from blackboard.model.values import topic_id, value_key
from controller.corroboration.core.matching import Matcher, Verdict
from controller.corroboration.core.policies import Rules
from namespaces.board_store import BoardStore
from namespaces.stores import topic_events, topics
from namespaces.stores.log import LogEntry

_TOPIC_FAMILIES = ("finding.", "conflict.", "ruling.", "topic.")

ValueTest = Callable[[Any], bool]


async def value_tests(
    board: BoardStore,
    seq: int,
    decided: Mapping[str, TopicVersion] | None,
    configured: Mapping[int, Policy],
    events: Iterable[tuple[LogEntry, Event]],
) -> dict[int, ValueTest]:
    """A test for each event whose topic joins wordings, by its seq. Others need equal values.

    `decided` has the topics that the turn up to `seq` has changed. It is None outside a turn.
    """
    by_topic: dict[str, list[Event]] = {}
    versions: dict[str, TopicVersion] = {}
    for entry, event in events:
        if event.subject is None or event.attribute is None or is_private(event.namespace or ""):
            continue
        id = topic_id(event.subject, event.attribute)
        is_stored = entry.type.startswith(_TOPIC_FAMILIES) and topic_events.may_have_record(entry)
        is_weighed = decided is None or id in decided
        if is_stored or (is_weighed and entry.type.startswith("observation.")):
            by_topic.setdefault(id, []).append(event)
    decided = decided or {}
    if unchanged := by_topic.keys() - decided.keys():
        stored, _ = await topics.load(board, unchanged, at=seq + 1)
        versions = {id: topic.version for id, topic in stored.items()}
    versions |= {id: decided[id] for id in by_topic.keys() - unchanged}
    tests: dict[int, ValueTest] = {}
    rules: dict[int, Rules] = {}
    for id, topic in (await topic_events.contexts(board, versions, configured)).items():
        version = versions[id]
        if version.policy not in rules:
            rules[version.policy] = Rules.of(topic.policy, version.policy)
        matcher = rules[version.policy].matcher(topic.question(by_topic[id][0].subject or ""))
        wordings = {*topic.record.wordings, *(row.key for row in version.rows)}
        for event in by_topic[id]:
            tests[event.seq] = partial(_is_same, topic.record, wordings, matcher, event.value)
    return tests


def _is_same(
    record: TopicRecord, wordings: set[str], matcher: Matcher | None, value: Any, wanted: Any
) -> bool:
    """The topic's groups decide where it has both wordings, and otherwise its rule."""
    ours, theirs = value_key(value), value_key(wanted)
    if ours == theirs:
        return True
    if matcher is None or {ours, theirs} <= wordings:
        return record.finding_of(ours) == record.finding_of(theirs) != ABSTENTION_KEY
    return (
        matcher.compare(matcher.parse(value, ours), matcher.parse(wanted, theirs)) is Verdict.MATCH
    )
