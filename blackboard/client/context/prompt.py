"""Builds a prompt's context from a run's facts, within a token budget. No I/O."""

import json
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, Self

from blackboard.client.context.tokens import TokenCounter, truncate_tokens
from blackboard.model.memories import Hit
from blackboard.model.runs import Checkpoint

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
    """What was left out or cut short: a checkpoint's field, or an id."""

    def __new__(
        cls, text: str, tokens: int = 0, citations: Sequence[str] = (), omitted: Sequence[str] = ()
    ) -> Self:
        context = super().__new__(cls, text)
        context.tokens, context.citations, context.omitted = tokens, [*citations], [*omitted]
        return context

    @property
    def text(self) -> str:
        """The text as a plain `str`."""
        return str(self)


class PromptLine(NamedTuple):
    heading: str
    text: str
    name: str
    is_cited: bool = False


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


def collect_facts(
    last: Checkpoint | None, progress: Sequence[str], hits: Sequence[Hit]
) -> list[PromptLine]:
    """Orders facts by importance. `state` is last: it can be large, and says little."""

    def saved(*headings: str) -> list[PromptLine]:
        return [f for h in headings for f in _facts_from(h, getattr(last, h.lower(), None))]

    return [
        *saved("Goal", "Constraints", "Decisions", "Stage", "Pending"),
        *_facts_from("Progress", list(progress)),
        *saved("Plan"),
        *(_fact_from_hit(hit) for hit in hits),
        *saved("State"),
    ]


def _fact_from_hit(hit: Hit) -> PromptLine:
    if hit.confidence is not None:
        # The warning comes first, so that truncation keeps it.
        status = "CONTESTED" if hit.contested else f"{hit.confidence:.0%} sure"
        return PromptLine("Findings", f"[{hit.id}] ({status}) {one_line(hit.text)}", hit.id, True)
    text = one_line(f"{hit.title}: {hit.text}" if hit.title else hit.text)
    return PromptLine("Memories", f"[{hit.id}] ({one_line(hit.source)}) {text}", hit.id, True)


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
    citations = [fact.name for fact in kept if fact.is_cited]
    return Context(text, count(text) if text else 0, citations, list(dict.fromkeys(omitted)))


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
