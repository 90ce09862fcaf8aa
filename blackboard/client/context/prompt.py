"""Builds a prompt's context from a run's facts, within a token budget. No I/O."""

import json
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, Self

from blackboard.model.runs import Checkpoint
from blackboard.model.token_counts import TokenCounter, truncate_tokens

_TRUNCATION_NOTE = "(Some was left out for space.)"
_MIN_FACT_CHARS = 80
"""A fact that would be cut shorter than this is left out."""
_LINE_TOKENS = 8


class Context(str):
    """Text for a prompt, with its size in tokens and its sources."""

    tokens: int
    citations: list[str]
    """The ids of the memories and findings in it. Each is in brackets at the start of its line."""
    omitted: list[str]
    """What was left out or cut short: a checkpoint's field, or an id. After 1,000 ids that were
    left out, it ends in "and N more"."""
    left_out: int
    """How many topics and memories in scope are not in it."""
    cursor: str
    """Pass it to `board.context` as `since`, for what has changed."""

    def __new__(
        cls,
        text: str,
        tokens: int = 0,
        citations: Sequence[str] = (),
        omitted: Sequence[str] = (),
        left_out: int = 0,
        cursor: str = "",
    ) -> Self:
        context = super().__new__(cls, text)
        context.tokens, context.citations, context.omitted = tokens, [*citations], [*omitted]
        context.left_out, context.cursor = left_out, cursor
        return context

    @property
    def text(self) -> str:
        """The text as a plain `str`."""
        return str(self)


class PromptLine(NamedTuple):
    heading: str
    text: str
    name: str


def one_line(value: Any) -> str:
    """Collapses whitespace, so that no stored text can pass for a heading or a citation."""
    return " ".join(
        (value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)).split()
    )


def _facts_from(heading: str, value: Any) -> Iterator[PromptLine]:
    name = heading.lower()
    if isinstance(value, dict):
        for key, item in value.items():
            yield PromptLine(heading, f"{one_line(key)}: {one_line(item)}", name)
    elif value is not None:
        for item in value if isinstance(value, list) else [value]:
            yield PromptLine(heading, one_line(item), name)


def saved_facts(last: Checkpoint | None, *headings: str) -> list[PromptLine]:
    return [f for h in headings for f in _facts_from(h, getattr(last, h.lower(), None))]


def run_facts(last: Checkpoint | None, progress: Sequence[str]) -> list[PromptLine]:
    """What comes before the board's context, by importance."""
    return [
        *saved_facts(last, "Goal", "Constraints", "Decisions", "Stage", "Pending"),
        *_facts_from("Progress", list(progress)),
        *saved_facts(last, "Plan"),
    ]


def _render(facts: Sequence[PromptLine], note: str = "") -> str:
    sections: dict[str, list[str]] = {}
    for fact in facts:
        sections.setdefault(fact.heading, [f"## {fact.heading}"]).append(f"- {fact.text}")
    return "\n\n".join(filter(None, [*map("\n".join, sections.values()), note]))


def build_context(max_tokens: int, facts: Sequence[PromptLine], count: TokenCounter) -> Context:
    kept, omitted = list(facts), list[str]()
    if count(_render(kept)) > max_tokens:
        kept, omitted = _select(max_tokens, facts, count)
    text = _render(
        kept, _TRUNCATION_NOTE if omitted and count(_TRUNCATION_NOTE) <= max_tokens else ""
    )
    return Context(text, count(text) if text else 0, (), list(dict.fromkeys(omitted)))


def _select(
    max_tokens: int, facts: Sequence[PromptLine], count: TokenCounter
) -> tuple[list[PromptLine], list[str]]:
    kept: list[PromptLine] = []
    omitted: list[str] = []
    left = max_tokens
    for fact in facts:
        # No one fact takes over half, so that a long one does not crowd out all after it.
        max_fact_tokens = min(left, max(max_tokens // 2, 1))
        text = truncate_tokens(fact.text, max_fact_tokens, count)
        if text is not None and (text == fact.text or len(text) > _MIN_FACT_CHARS):
            shorter = fact._replace(text=text)
            if (used := count(_render([*kept, shorter], _TRUNCATION_NOTE))) <= max_tokens:
                kept.append(shorter)
                left = max_tokens - used - _LINE_TOKENS
                if text == fact.text:
                    continue
        omitted.append(fact.name)
    return kept, omitted
