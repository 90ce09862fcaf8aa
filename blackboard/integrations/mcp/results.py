"""Formats records as tool results: only what a model acts on, in few tokens."""

import json
import re
from collections.abc import AsyncIterator, Callable, Iterable, Sequence
from typing import Any, TypeVar

from blackboard import ClaimInfo, Event, Finding, Hit, Observation, Topic
from blackboard.client.calls.shown import shown_value, sides_of
from blackboard.model.operations.shown import ShownValue
from blackboard.model.rights import is_private

T = TypeVar("T")
ToolResult = dict[str, Any]

MAX_ANSWER_CHARS = 16_000
_RESERVED_CHARS = 2000
"""For what an answer holds beside its list."""
_CUT_MARK = re.compile(r"… \[[\d,]+ more characters\]\"")
_MAX_VALUE_CHARS = 500
_MAX_TEXT_CHARS = 2000
_MAX_FINDINGS = 5
_MAX_ITEMS = 100
_MAX_NOTES = 3


class ShowingResult(dict[str, Any]):
    """A part of a result that shows the model values of topics, which `shown.py` reports."""

    def __init__(self, fields: ToolResult, values: Iterable[ShownValue]) -> None:
        super().__init__(fields)
        self.values_shown = list(values)


def as_text(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def truncate(value: Any, limit: int = _MAX_VALUE_CHARS) -> Any:
    text = value if isinstance(value, str) else as_text(value)
    excess = len(text) - limit
    return f"{text[:limit]}… [{excess:,} more characters]" if excess > 0 else value


def compact(**fields: Any) -> ToolResult:
    """Drops the fields that are None, False or an empty list."""
    return {name: v for name, v in fields.items() if v is not None and v is not False and v != []}


def fits(value: Any) -> bool:
    return len(as_text(value)) <= MAX_ANSWER_CHARS - _RESERVED_CHARS


def _fitting(items: Sequence[ToolResult]) -> list[ToolResult]:
    """Returns the first items that fit in an answer, and at least one."""
    count = 1
    while count < len(items) and fits(items[: count + 1]):
        count += 1
    return list(items[:count])


def fit_fields(fields: ToolResult) -> ToolResult:
    """Cuts the longest fields, if the whole does not fit in an answer."""
    limit, shown = MAX_ANSWER_CHARS, fields
    while not fits(shown):
        limit //= 2
        shown = {name: truncate(value, limit) for name, value in fields.items()}
    return shown


def with_read_hint(result: ToolResult) -> ToolResult:
    if _CUT_MARK.search(as_text(result)):
        return result | {"cut": "Long text is cut. The read tool gives all of it."}
    return result


def page(
    name: str, items: Sequence[ToolResult], offset: int, limit: int | None = None
) -> ToolResult:
    """Returns the items that fit under `name`, and says how to get the rest."""
    shown = _fitting(items[:limit])
    if len(shown) == len(items):
        return {name: shown}
    return {name: shown, "more": f"There are more. Call again with offset={offset + len(shown)}."}


async def first_page(
    name: str,
    items: AsyncIterator[T],
    limit: int,
    render: Callable[[T], ToolResult],
    offset: int = 0,
) -> ToolResult:
    """Returns the `page` of a listing that starts at `offset`."""
    found: list[ToolResult] = []
    seen = 0
    async for item in items:
        if (seen := seen + 1) > offset:
            found.append(render(item))
        if len(found) > limit:
            break
    return page(name, found, offset, limit)


def _summary(finding: Finding) -> ToolResult:
    supporting = [each for each in finding.observations if not each.refutes]
    return {"value": truncate(finding.value)} | compact(
        status=finding.status,
        id=finding.id,
        confidence=round(finding.confidence, 2),
        voices=finding.voices,
        sources=sorted({each.source for each in supporting})[:10],
        ruled_out_by=sorted({each.source for each in finding.observations if each.refutes})[:10],
    )


def finding(found: Finding) -> ToolResult:
    fields = {"subject": found.subject, "attribute": found.attribute} | _summary(found)
    return ShowingResult(fields, sides_of(found))


def _with_notes(found: Finding) -> ToolResult:
    notes = [
        compact(
            id=each.id,
            source=each.source,
            refutes=each.refutes,
            note=truncate(each.note),
            evidence=truncate(each.evidence),
        )
        for each in found.observations[-_MAX_NOTES:]
    ]
    return _summary(found) | compact(observations=notes)


def topic(found: Topic, render: Callable[[Finding], ToolResult] = _with_notes) -> ToolResult:
    count = _MAX_ITEMS if found.lists else _MAX_FINDINGS
    shown = _fitting([ShowingResult(render(f), sides_of(f)) for f in found.findings[:count]])
    return {
        "subject": found.subject,
        "attribute": found.attribute,
        "why": truncate(found.why),
        "contested": found.contested,
        "findings": shown,
    } | compact(
        question=truncate(found.question),
        more_findings=len(found.findings) - len(shown) or None,
        similar_topics=[name.model_dump() for name in found.similar_topics] or None,
    )


def conflict(found: Topic) -> ToolResult:
    return topic(found, _summary)


def claim(found: ClaimInfo) -> ToolResult:
    until = found.until and found.until.isoformat(timespec="seconds")
    return compact(
        key=found.key,
        state=found.state,
        source=found.source,
        until=until,
        result=truncate(found.result),
    )


def hit(found: Hit) -> ToolResult:
    fields = compact(
        id=found.id,
        key=found.key,
        title=found.title,
        text=truncate(found.text, _MAX_TEXT_CHARS),
        source=found.source,
        date=found.observed_at.date().isoformat(),
        evidence=truncate(found.evidence),
        contested=found.contested,
        unconfirmed=found.unconfirmed,
        rivals=[truncate(rival.value) for rival in found.rivals[:_MAX_FINDINGS]],
    )
    if found.subject is None or found.attribute is None:
        return fields
    about = found.subject, found.attribute
    values = [shown_value(*about, value) for value in found.values]
    values += (shown_value(*about, rival.value, not rival.voices) for rival in found.rivals)
    return ShowingResult(fields, values)


def event(found: Event) -> ToolResult:
    fields = compact(
        type=found.type,
        id=found.id,
        source=found.source,
        subject=found.subject,
        attribute=found.attribute,
        **{name: truncate(found.more(name)) for name in ("refutes", "note", "text", "run", "name")},
    )
    if found.value is None:
        return fields
    return ShowingResult(fields | {"value": truncate(found.value)}, values_in(found))


def values_in(record: Event | Observation) -> list[ShownValue]:
    """The value that an observation or an event tells of, or the items of its list."""
    fields = dict(record)
    if not (record.subject and record.attribute) or is_private(record.namespace or ""):
        return []
    values = record.value if fields.get("kind") == "set" else [record.value]
    refutes = bool(fields.get("refutes"))
    return [shown_value(record.subject, record.attribute, value, refutes) for value in values]
