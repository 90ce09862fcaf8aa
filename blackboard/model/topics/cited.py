"""The id under which `recall` and `context` give a topic."""

from collections.abc import Sequence

from blackboard.model.findings import Topic
from blackboard.model.memories import FINDING_PREFIX
from blackboard.model.topics.versions import PROMOTED, TopicVersion


def cited_id(topic_id: str, topic: Topic) -> str:
    return _of_only(topic_id, [finding.id for finding in topic.promoted or topic.findings])


def cited_id_in(topic_id: str, version: TopicVersion) -> str:
    rows = [row for row in version.rows if row.status == PROMOTED] or version.rows
    return _of_only(topic_id, [topic_id + version.record.id_of(row.key) for row in rows[:2]])


def _of_only(topic_id: str, finding_ids: Sequence[str]) -> str:
    """The one value that is promoted, or the only one. With several, the id names none of them."""
    return FINDING_PREFIX + (finding_ids[0] if len(finding_ids) == 1 else topic_id)
