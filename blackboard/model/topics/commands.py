"""Commands on one topic: rulings, merges, labels, their reversal, audits and questions."""

from typing import Any, Literal, NamedTuple

CommandKind = Literal[
    "rule", "rule_out", "withdraw", "merge", "unmerge", "ask", "label", "unlabel", "audit"
]

COMMAND_EVENTS: dict[CommandKind, str] = {
    "rule": "ruling.made",
    "rule_out": "ruling.ruled_out",
    "withdraw": "ruling.withdrawn",
    "merge": "topic.merged",
    "unmerge": "topic.unmerged",
    "ask": "ask.opened",
    "label": "label.added",
    "unlabel": "label.removed",
    "audit": "audit.drawn",
}
LABEL_KINDS = ("label", "unlabel", "audit")
"""These decide nothing on their own topic."""


class TopicCommand(NamedTuple):
    """Stored under the `seq` of its log entry, as an observation is."""

    seq: int
    time: int
    kind: CommandKind
    by: str
    subject: str
    attribute: str
    value: Any = None
    """The right value, the wording that a merge shows, or the details of a question."""
    values: tuple[Any, ...] = ()
    reason: str | None = None
    question: str | None = None
    """For `ask`: the topic's question in words."""
    judged: bool = False
    """For `merge`: `by` is a judge, whose verdict counts only as far as the policy allows."""
    parted: tuple[str, ...] = ()
    """For `unmerge`: the keys of the wordings that it takes out of a match rule's groups."""
    written: tuple[str, ...] = ()
    """The subject and attribute that it was given, if an alias has put it under others."""
