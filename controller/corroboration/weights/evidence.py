"""A compact copy of a board's says, for a refit."""

import math
from array import array
from collections.abc import Iterable

from controller.corroboration.weights.records import Say


class Evidence:
    """Collects topics one by one, in flat arrays."""

    def __init__(self) -> None:
        self.sources: dict[str, int] = {}
        self.attributes: dict[str, int] = {}
        self.values: dict[str, int] = {}
        self.topic_attribute = array("i")
        self.topic_ruled = array("i")
        self.say_topic = array("i")
        self.say_source = array("i")
        self.say_value = array("i")
        self.say_confidence = array("d")
        self.say_factor = array("d")

    def __len__(self) -> int:
        return len(self.say_topic)

    def add(self, attribute: str, says: Iterable[Say], *, ruled: str | None = None) -> None:
        """Adds a topic. `ruled` is the key of the value that a person ruled right."""
        values = self.values
        self.topic_attribute.append(self.attributes.setdefault(attribute, len(self.attributes)))
        self.topic_ruled.append(-1 if ruled is None else values.setdefault(ruled, len(values)))
        self.extend(says)

    def extend(self, says: Iterable[Say]) -> None:
        """Adds more says to the last topic, so that a huge one can be fed in slices."""
        topic = len(self.topic_attribute) - 1
        sources, values = self.sources, self.values
        for source, value, confidence, factor, refutes in says:
            if refutes or factor <= 0:
                continue
            self.say_topic.append(topic)
            self.say_source.append(sources.setdefault(source, len(sources)))
            self.say_value.append(values.setdefault(value, len(values)))
            self.say_confidence.append(math.nan if confidence is None else confidence)
            self.say_factor.append(factor)
