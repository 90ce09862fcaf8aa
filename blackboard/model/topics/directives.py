"""Directives: what an operator, a judge or an asker has ordered on one topic."""

from typing import Any, Literal, NamedTuple

DirectiveKind = Literal["rule", "withdraw", "merge", "unmerge", "ask"]

DIRECTIVE_EVENTS: dict[DirectiveKind, str] = {
    "rule": "ruling.made",
    "withdraw": "ruling.withdrawn",
    "merge": "topic.merged",
    "unmerge": "topic.unmerged",
    "ask": "ask.opened",
}


class Directive(NamedTuple):
    """A record kept under the `seq` of its log entry, as an observation is."""

    seq: int
    time: int
    kind: DirectiveKind
    by: str
    subject: str
    attribute: str
    value: Any = None
    """The ruled value, the wording that a merge shows, or the details of a question."""
    values: tuple[Any, ...] = ()
    reason: str | None = None
