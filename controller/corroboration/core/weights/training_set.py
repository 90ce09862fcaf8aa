"""A compact copy of a board's votes, for a refit."""

import math
from array import array
from collections.abc import Iterable

from controller.corroboration.core.weights.records import WeightedVote


class TrainingSet:
    """Collects topics one by one, in flat arrays."""

    def __init__(self) -> None:
        self.sources: dict[str, int] = {}
        self.attributes: dict[str, int] = {}
        self.values: dict[str, int] = {}
        self.topic_attribute = array("i")
        self.topic_ruled = array("i")
        self.vote_topic = array("i")
        self.vote_source = array("i")
        self.vote_value = array("i")
        self.vote_confidence = array("d")
        self.vote_factor = array("d")

    def __len__(self) -> int:
        return len(self.vote_topic)

    def add(
        self, attribute: str, votes: Iterable[WeightedVote], *, ruled: str | None = None
    ) -> None:
        """Adds a topic. `ruled` is the key of the value that a person ruled right."""
        topic, sources, values = len(self.topic_attribute), self.sources, self.values
        self.topic_attribute.append(self.attributes.setdefault(attribute, len(self.attributes)))
        self.topic_ruled.append(-1 if ruled is None else values.setdefault(ruled, len(values)))
        for source, value, confidence, factor, refutes, _ in votes:
            if refutes or factor <= 0:
                continue
            self.vote_topic.append(topic)
            self.vote_source.append(sources.setdefault(source, len(sources)))
            self.vote_value.append(values.setdefault(value, len(values)))
            self.vote_confidence.append(math.nan if confidence is None else confidence)
            self.vote_factor.append(factor)
