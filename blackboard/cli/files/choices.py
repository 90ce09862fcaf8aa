"""Gives imported values the types of their policies' choices, and counts those that match none."""

from collections.abc import Iterable
from typing import Any

from pydantic_core import to_json

from blackboard.cli import output
from blackboard.client.board import Board
from blackboard.model.patterns import matches_attribute
from blackboard.model.topics.choices import Choices, choices_of
from blackboard.model.values import value_key

_MAX_EXAMPLES = 3
_MAX_EXAMPLE_CHARS = 40


class ChoiceMatcher:
    def __init__(self) -> None:
        self.rejected = 0
        self._examples: dict[str, None] = {}
        self._by_attribute: dict[str, Choices] = {}

    async def load(self, board: Board, attributes: Iterable[str]) -> None:
        """Call it before the first write, after which a read would wait for the controller."""
        patterns = [policy.attribute async for policy in board.policies() if policy.choices]
        for attribute in attributes:
            if any(matches_attribute(pattern, attribute) for pattern in patterns):
                # The server knows which of several patterns applies. Any subject will do.
                topic = await board.topic("import", attribute)
                self._by_attribute[attribute] = choices_of(topic.policy.choices)

    def match(self, rows: list[dict[str, Any]]) -> None:
        """Replaces each value that spells a choice by that choice. Dedup keys stay the same."""
        for row in rows:
            attribute, value = row["attribute"], row["value"]
            choices = self._by_attribute.get(attribute)
            if choices is None or not choices.values:
                continue
            if row.get("kind") == "set":
                row["value"] = [self._as_choice(attribute, item, choices) for item in value]
            else:
                row["value"] = self._as_choice(attribute, value, choices)

    def _as_choice(self, attribute: str, value: Any, choices: Choices) -> Any:
        if (key := choices.key_of(value)) is None:
            self._reject(attribute, value)
        return value if key is None or key == value_key(value) else choices.values[key]

    def _reject(self, attribute: str, value: Any) -> None:
        self.rejected += 1
        if len(self._examples) < _MAX_EXAMPLES:
            self._examples[f"{attribute} = {to_json(value).decode():.{_MAX_EXAMPLE_CHARS}}"] = None

    def describe_rejected(self) -> str:
        return (
            f"{output.count(self.rejected, 'row is', 'rows are')} rejected, as not among the "
            f"policy's choices: {', '.join(self._examples)}. See: blackboard policy list."
        )
