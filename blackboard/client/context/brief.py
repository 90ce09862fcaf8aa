"""A prompt's context, built from a run's facts within a budget. No I/O."""

import json
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, Self

from blackboard.client.context.tokens import TokenCounter, longest_start
from blackboard.model.memories import Hit
from blackboard.model.runs import Checkpoint

_CUT = "(Some was left out for space.)"
_LEAST_CHARS = 80
"""A fact that would be cut shorter than this is left out."""
_LINE_TOKENS = 8


class Context(str):
    """The text, with what it rests on."""

    tokens: int
    citations: list[str]
    """The ids of the memories and findings in it. Each stands in brackets before its line."""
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
        return str(self)


class Fact(NamedTuple):
    heading: str
    text: str
    name: str
    is_cited: bool = False


def one_line(value: Any) -> str:
    """So that no stored text can pass for a heading or a citation."""
    return " ".join(
        (value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)).split()
    )


def _listed(heading: str, value: Any) -> Iterator[Fact]:
    name = heading.lower()
    if isinstance(value, dict):
        for key, item in value.items():
            yield Fact(heading, f"{one_line(key)}: {one_line(item)}", name)
    elif value is not None:
        for item in value if isinstance(value, list) else [value]:
            yield Fact(heading, one_line(item), name)


def facts_of(last: Checkpoint | None, progress: Sequence[str], hits: Sequence[Hit]) -> list[Fact]:
    """Most needed first. Loose state is last: it can be large, and says the least for its size."""

    def saved(*headings: str) -> list[Fact]:
        return [f for h in headings for f in _listed(h, getattr(last, h.lower(), None))]

    return [
        *saved("Goal", "Constraints", "Decisions", "Stage", "Pending"),
        *_listed("Progress", list(progress)),
        *saved("Plan"),
        *(_cited(hit) for hit in hits),
        *saved("State"),
    ]


def _cited(hit: Hit) -> Fact:
    if hit.confidence is not None:
        # The warning comes first, so that it outlasts any cut.
        standing = "CONTESTED" if hit.contested else f"{hit.confidence:.0%} sure"
        return Fact("Findings", f"[{hit.id}] ({standing}) {one_line(hit.text)}", hit.id, True)
    said = one_line(f"{hit.title}: {hit.text}" if hit.title else hit.text)
    return Fact("Memories", f"[{hit.id}] ({one_line(hit.source)}) {said}", hit.id, True)


def _render(facts: Sequence[Fact], note: str = "") -> str:
    sections: dict[str, list[str]] = {}
    for fact in facts:
        sections.setdefault(fact.heading, [f"## {fact.heading}"]).append(f"- {fact.text}")
    return "\n\n".join(filter(None, [*map("\n".join, sections.values()), note]))


def within(budget: int, facts: Sequence[Fact], count: TokenCounter) -> Context:
    kept, omitted = list(facts), list[str]()
    if count(_render(kept)) > budget:
        kept, omitted = _select(budget, facts, count)
    text = _render(kept, _CUT if omitted and count(_CUT) <= budget else "")
    citations = [fact.name for fact in kept if fact.is_cited]
    return Context(text, count(text) if text else 0, citations, list(dict.fromkeys(omitted)))


def _select(
    budget: int, facts: Sequence[Fact], count: TokenCounter
) -> tuple[list[Fact], list[str]]:
    kept: list[Fact] = []
    omitted: list[str] = []
    left = budget
    for fact in facts:
        # No one fact takes over half, so that a long one does not crowd out all after it.
        most = min(left, max(budget // 2, 1))
        text = longest_start(fact.text, lambda start, most=most: count(start) <= most)  # type: ignore[misc]
        if text is not None and (text == fact.text or len(text) > _LEAST_CHARS):
            shorter = fact._replace(text=text)
            if (used := count(_render([*kept, shorter], _CUT))) <= budget:
                kept.append(shorter)
                left = budget - used - _LINE_TOKENS
                if text == fact.text:
                    continue
        omitted.append(fact.name)
    return kept, omitted
