"""Writes topics and memories as lines. Whatever an agent wrote is quoted, and stays on its line.

A line depends on nothing but its own record. It gives voices and no confidence, since learning
moves every confidence a little, and a provider's prompt cache would be lost each time.
"""

import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from blackboard.model.findings import Finding, Topic
from blackboard.model.memories import FINDING_PREFIX, Memory
from blackboard.model.topics.cited import cited_id

HEADINGS = (
    "Conflicts", "Promoted findings", "Leads", "Ruled out", "Withdrawn", "Hidden from you",
    "Memories",
)  # fmt: skip
_CONFLICTS, _PROMOTED, _LEADS, _RULED_OUT, _WITHDRAWN, _HIDDEN, _MEMORIES = range(len(HEADINGS))
_BY_STATUS = {
    "promoted": (_PROMOTED, "promoted"),
    "candidate": (_LEADS, "unconfirmed"),
    "outranked": (_RULED_OUT, "outranked"),
    "rejected": (_RULED_OUT, "ruled out"),
}
_PLAIN_NAME = re.compile(r"[\w./@+-]+")
_MAX_SOURCE_CHARS = 60
_MAX_SOURCES = 3


class Detail(NamedTuple):
    """How much of a record is written."""

    chars: int
    findings: int
    note_chars: int


DETAILS = (Detail(4000, 200, 200), Detail(400, 20, 100), Detail(100, 3, 0))
"""A record is written in the first of these that the budget has room for."""


class Line(NamedTuple):
    heading: int
    position: int
    """The seq of its oldest record, so that what is new comes last under its heading."""
    text: str


class Entry(NamedTuple):
    """A topic or a memory, as lines."""

    id: str
    lines: list[Line]
    findings: Sequence[Finding] = ()
    """Those whose values it shows."""
    is_cut: bool = False


def _as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def quoted(value: Any, max_chars: int) -> str:
    """The value as JSON, with every character escaped that could end a line or hide text."""
    if len(text := _as_text(value)) > max_chars:
        value = text[:max_chars] + "…"
    encoded = json.dumps(value, ensure_ascii=False)
    if encoded.isprintable():
        return encoded
    return "".join(char if char.isprintable() else json.dumps(char)[1:-1] for char in encoded)


def _name(name: str, max_chars: int = _MAX_SOURCE_CHARS) -> str:
    is_plain = len(name) <= max_chars and _PLAIN_NAME.fullmatch(name)
    return name if is_plain else quoted(name, max_chars)


def _side(finding: Finding, voices: int, *, refutes: bool) -> str:
    sources = list(dict.fromkeys(o.source for o in finding.observations if o.refutes == refutes))
    names = [*map(_name, sources[:_MAX_SOURCES]), *["…"] * (len(sources) > _MAX_SOURCES)]
    count = f"{voices} voice{'s' * (voices != 1)}{' against' * refutes}"
    return f"{count}: {', '.join(names)}" if names else count


def _finding(finding: Finding, detail: Detail, *, is_contested: bool) -> str:
    about = []
    if finding.ruled:
        about.append("by a ruling")
    elif is_contested and finding.status == "promoted":
        about.append("promoted")
    if finding.observations_for:
        about.append(_side(finding, finding.voices, refutes=False))
    if finding.observations_against:
        about.append(_side(finding, finding.voices_against, refutes=True))
    if finding.fallen:
        about.append(f"{'some' if finding.voices else 'its'} support rests on a fallen premise")
    is_out = finding.status == "rejected"
    notes = (o.note for o in finding.observations if o.note and o.refutes == is_out)
    if detail.note_chars and (note := next(notes, None)):
        about.append(f"note {quoted(note, detail.note_chars)}")
    return quoted(finding.value, detail.chars) + (f" ({'; '.join(about)})" if about else "")


def _title(topic: Topic, detail: Detail) -> str:
    title = f"{_name(topic.subject, detail.chars)} {_name(topic.attribute, detail.chars)}"
    return f"{title} {quoted(topic.question, detail.chars)}" if topic.question else title


def _position(topic: Topic) -> int:
    seqs = (each.seq for finding in topic.findings for each in finding.observations)
    return min(seqs, default=topic.version)


def _rank(finding: Finding) -> tuple[bool, int, int]:
    """Not by confidence, or learning would swap rivals that nobody has written about."""
    oldest = finding.observations[0].seq if finding.observations else 0
    return finding.status != "promoted", -finding.voices, oldest


def topic_entry(topic_id: str, topic: Topic, detail: Detail) -> Entry:
    """One line for each status that the topic's findings have. A conflict's rivals share one."""
    by_label: dict[tuple[int, str], list[Finding]] = {}
    for finding in topic.findings:
        is_rival = topic.contested and finding.status in ("promoted", "candidate")
        label = (_CONFLICTS, "CONTESTED") if is_rival else _BY_STATUS[finding.status]
        by_label.setdefault(label, []).append(finding)
    id, lines, shown = cited_id(topic_id, topic), [], list[Finding]()
    for (heading, status), findings in by_label.items():
        listed = sorted(findings[: detail.findings], key=_rank)
        values = [_finding(each, detail, is_contested=topic.contested) for each in listed]
        if more := len(findings) - len(listed):
            values.append(f"and {more:,} more")
        text = f"[{id}] ({status}) {_title(topic, detail)}: {' | '.join(values)}"
        lines.append(Line(heading, _position(topic), text))
        shown += listed
    is_cut = any(len(_as_text(finding.value)) > detail.chars for finding in shown)
    return Entry(id, lines, shown, is_cut or len(shown) < len(topic.findings))


def hidden_entry(topic_id: str, topic: Topic, detail: Detail) -> Entry:
    """The topic's names alone, so that the reader answers under the same ones."""
    id = FINDING_PREFIX + topic_id
    return Entry(id, [Line(_HIDDEN, _position(topic), f"[{id}] (hidden) {_title(topic, detail)}")])


def withdrawn_entry(topic_id: str, names: Sequence[str], detail: Detail) -> Entry:
    id, shown = FINDING_PREFIX + topic_id, (_name(name, detail.chars) for name in names)
    return Entry(id, [Line(_WITHDRAWN, 0, " ".join([f"[{id}] (withdrawn)", *shown]))])


def memory_entry(memory: Memory, detail: Detail) -> Entry:
    text = f"{memory.title}: {memory.text}" if memory.title else memory.text
    line = f"[{memory.id}] (by {_name(memory.source)}) {quoted(text, detail.chars)}"
    return Entry(memory.id, [Line(_MEMORIES, memory.seq, line)], is_cut=len(text) > detail.chars)
