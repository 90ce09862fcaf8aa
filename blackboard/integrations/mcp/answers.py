"""Records as a model should see them: the facts that it acts on, in few tokens."""

import json
from collections.abc import AsyncIterator, Callable
from typing import Any, TypeVar

from blackboard import ClaimInfo, Event, Finding, Hit, Topic

T = TypeVar("T")
Answer = dict[str, Any]

_VALUE_CHARS = 500
_TEXT_CHARS = 2000
_FINDINGS = 5
_NOTES = 3


def as_text(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def clipped(value: Any, most: int = _VALUE_CHARS) -> Any:
    text = value if isinstance(value, str) else as_text(value)
    return value if len(text) <= most else f"{text[:most]}… [{len(text) - most:,} more characters]"


def said(**fields: Any) -> Answer:
    """The fields that say something."""
    return {name: v for name, v in fields.items() if v is not None and v is not False and v != []}


async def first(
    name: str, items: AsyncIterator[T], limit: int, shown: Callable[[T], Answer]
) -> Answer:
    """The start of a listing, and whether it goes on."""
    found: list[Answer] = []
    async for item in items:
        if len(found) == limit:
            return {name: found, "more": "There are more. Narrow the filters, or raise limit."}
        found.append(shown(item))
    return {name: found}


def standing(finding: Finding) -> Answer:
    supporting = [each for each in finding.observations if not each.refutes]
    return {"value": clipped(finding.value)} | said(
        status=finding.status,
        confidence=round(finding.confidence, 2),
        voices=finding.voices,
        sources=sorted({each.source for each in supporting})[:10],
        ruled_out_by=sorted({each.source for each in finding.observations if each.refutes})[:10],
    )


def finding(found: Finding) -> Answer:
    return {"subject": found.subject, "attribute": found.attribute} | standing(found)


def _reasoned(found: Finding) -> Answer:
    notes = [
        said(
            id=each.id,
            source=each.source,
            refutes=each.refutes,
            note=clipped(each.note),
            evidence=clipped(each.evidence),
        )
        for each in found.observations[-_NOTES:]
    ]
    return standing(found) | said(observations=notes)


def topic(found: Topic, shown: Callable[[Finding], Answer] = _reasoned) -> Answer:
    return {
        "subject": found.subject,
        "attribute": found.attribute,
        "why": clipped(found.why),
        "contested": found.contested,
        "findings": [shown(each) for each in found.findings[:_FINDINGS]],
    } | said(more_findings=len(found.findings[_FINDINGS:]) or None)


def conflict(found: Topic) -> Answer:
    return topic(found, standing)


def claim(found: ClaimInfo) -> Answer:
    until = found.until and found.until.isoformat(timespec="seconds")
    return said(
        key=found.key,
        state=found.state,
        source=found.source,
        until=until,
        result=clipped(found.result),
    )


def hit(found: Hit) -> Answer:
    return said(
        id=found.id,
        key=found.key,
        title=found.title,
        text=clipped(found.text, _TEXT_CHARS),
        source=found.source,
        date=found.observed_at.date().isoformat(),
        evidence=clipped(found.evidence),
        contested=found.contested,
        rivals=[clipped(rival.value) for rival in found.rivals[:_FINDINGS]],
    )


def event(found: Event) -> Answer:
    about = said(
        type=found.type,
        id=found.id,
        source=found.source,
        subject=found.subject,
        attribute=found.attribute,
        **{name: clipped(found.more(name)) for name in ("refutes", "note", "text", "run", "name")},
    )
    return about if found.value is None else about | {"value": clipped(found.value)}
