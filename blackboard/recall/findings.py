"""Turns a topic into an index entry and a hit: its promoted finding, or its conflict's leader."""

import json
from collections.abc import Sequence
from typing import Any

from blackboard.model.findings import Finding, Topic
from blackboard.model.memories import FINDING_PREFIX, Hit, Rival
from blackboard.model.rights import SHARED
from blackboard.model.topics.cited import cited_id
from blackboard.model.topics.versions import PROMOTED, FindingState, TopicVersion
from blackboard.recall.entry import IndexEntry

UNCONFIRMED = f"{SHARED}/unconfirmed"
"""In the index, the namespace of the topics that are neither promoted nor contested."""

_MAX_PROMOTED = 100
_MAX_RIVALS = 10
_MAX_NOTES = 3
_MAX_EVIDENCE = 20
_MAX_VALUE_CHARS = 500
_MAX_NAME_CHARS = 100


def is_recallable(version: TopicVersion) -> bool:
    return version.contested or any(row.status == PROMOTED for row in version.rows[:1])


def rows_to_read(version: TopicVersion) -> Sequence[FindingState]:
    promoted = sum(row.status == PROMOTED for row in version.rows[:_MAX_PROMOTED])
    return version.rows[: max(promoted, 1) + _MAX_RIVALS]


def _format(value: Any) -> str:
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return text if len(text) <= _MAX_VALUE_CHARS else text[:_MAX_VALUE_CHARS] + "…"


def _describe(topic: Topic, findings: Sequence[Finding]) -> str:
    values = ", ".join(_format(finding.value) for finding in findings)
    notes = (o.note for finding in findings for o in finding.observations if not o.refutes)
    distinct = list(dict.fromkeys(_format(note) for note in notes if note))[:_MAX_NOTES]
    return "\n".join([f"{topic.subject} {topic.attribute}: {values}", *distinct])


def entry_for_topic(id: str, topic: Topic, namespace: str = SHARED) -> IndexEntry:
    """Losing values are indexed too, so that a query for one returns what was found instead."""
    values = (finding.value for finding in topic.promoted)
    names = [value for value in values if isinstance(value, str) and len(value) <= _MAX_NAME_CHARS]
    findings = (
        topic.promoted if (topic.policy.many or topic.lists) and topic.promoted else topic.findings
    )
    return IndexEntry(
        FINDING_PREFIX + id,
        _describe(topic, findings),
        topic.subject,
        namespace=namespace,
        relations=tuple((topic.subject, topic.attribute, name) for name in names),
    )


def hit_for_topic(id: str, topic: Topic, *, unconfirmed: bool = False) -> Hit | None:
    """None unless the topic is promoted or contested, or with `unconfirmed` has a lead."""
    is_lead = not (topic.promoted or topic.contested)
    has_candidate = any(finding.status == "candidate" for finding in topic.findings)
    if (is_lead and not (unconfirmed and has_candidate)) or topic.updated is None:
        return None
    leading = topic.promoted or topic.findings[:1]
    others = [] if topic.policy.many or topic.lists else topic.findings[len(leading) :]
    rivals = sorted(others, key=lambda finding: -finding.confidence)
    text = _describe(topic, leading)
    if topic.contested and topic.lists and topic.promoted:
        text += "\nSources disagree on whether this list is right and complete."
    elif topic.contested:
        # Often only the text reaches a prompt, and it must not read as settled.
        ranked = ", ".join(f"{_format(f.value)} ({f.confidence:.0%})" for f in [*leading, *rivals])
        text += f"\nThis is contested: {ranked}."
    elif is_lead:
        text += "\nThis is unconfirmed: it has not been promoted."
    support = [o.id for finding in leading for o in finding.observations if not o.refutes]
    return Hit(
        id=cited_id(id, topic),
        text=text,
        title=topic.subject,
        score=0,
        namespace=SHARED,
        source="controller",
        evidence=support[:_MAX_EVIDENCE],
        observed_at=topic.updated,
        subject=topic.subject,
        attribute=topic.attribute,
        value=leading[0].value,
        values=[finding.value for finding in leading],
        confidence=leading[0].confidence,
        contested=topic.contested,
        unconfirmed=is_lead,
        rivals=[Rival.model_validate(rival, from_attributes=True) for rival in rivals],
    )
