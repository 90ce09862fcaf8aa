"""How a topic reads when it is recalled: its promoted finding, or the leader of its conflict."""

import json
from collections.abc import Sequence
from typing import Any

from blackboard.model.findings import Finding, Topic
from blackboard.model.memories import FINDING_PREFIX, Hit, Rival
from blackboard.model.rights import SHARED
from blackboard.model.topics.versions import PROMOTED, FindingState, TopicVersion
from blackboard.recall.entry import IndexEntry

_MOST_PROMOTED = 100
_MOST_RIVALS = 10
_MOST_NOTES = 3
_MOST_EVIDENCE = 20
_SHOWN_CHARACTERS = 500
_NAME_CHARACTERS = 100


def is_recallable(version: TopicVersion) -> bool:
    return version.contested or any(row.status == PROMOTED for row in version.rows[:1])


def rows_to_read(version: TopicVersion) -> Sequence[FindingState]:
    promoted = sum(row.status == PROMOTED for row in version.rows[:_MOST_PROMOTED])
    return version.rows[: max(promoted, 1) + _MOST_RIVALS]


def _shown(value: Any) -> str:
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return text if len(text) <= _SHOWN_CHARACTERS else text[:_SHOWN_CHARACTERS] + "…"


def _sentence(topic: Topic, findings: Sequence[Finding]) -> str:
    values = ", ".join(_shown(finding.value) for finding in findings)
    notes = (o.note for finding in findings for o in finding.observations if not o.refutes)
    told = list(dict.fromkeys(_shown(note) for note in notes if note))[:_MOST_NOTES]
    return "\n".join([f"{topic.subject} {topic.attribute}: {values}", *told])


def entry_for(id: str, topic: Topic) -> IndexEntry:
    """It has the losing values too: who asks about one should learn what was found instead."""
    names = [
        f.value
        for f in topic.promoted
        if isinstance(f.value, str) and len(f.value) <= _NAME_CHARACTERS
    ]
    return IndexEntry(
        FINDING_PREFIX + id,
        _sentence(
            topic, topic.promoted if topic.policy.many and topic.promoted else topic.findings
        ),
        topic.subject,
        namespace=SHARED,
        relations=tuple((topic.subject, topic.attribute, name) for name in names),
    )


def hit_for(id: str, topic: Topic) -> Hit | None:
    """None unless the topic is promoted or contested."""
    if not (topic.promoted or topic.contested) or topic.updated is None:
        return None
    leading = topic.promoted or topic.findings[:1]
    others = [] if topic.policy.many else topic.findings[len(leading) :]
    rivals = sorted(others, key=lambda finding: -finding.confidence)
    text = _sentence(topic, leading)
    if topic.contested:
        # Often only the text reaches a prompt, and it must not read as settled.
        ranked = ", ".join(f"{_shown(f.value)} ({f.confidence:.0%})" for f in [*leading, *rivals])
        text += f"\nThis is contested: {ranked}."
    support = [o.id for finding in leading for o in finding.observations if not o.refutes]
    return Hit(
        id=FINDING_PREFIX + id,
        text=text,
        title=topic.subject,
        score=0,
        namespace=SHARED,
        source="controller",
        evidence=support[:_MOST_EVIDENCE],
        observed_at=topic.updated,
        subject=topic.subject,
        attribute=topic.attribute,
        value=leading[0].value,
        confidence=leading[0].confidence,
        contested=topic.contested,
        rivals=[Rival.model_validate(rival, from_attributes=True) for rival in rivals],
    )
