"""A compact copy of a board's votes and labels, for a refit."""

import math
from array import array
from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

from controller.corroboration.core.weights.records import Period, WeightedVote

_LABEL_WEIGHT = 4
"""A labelled topic teaches as much as this many whose right value is only inferred.

A ruled one does not, since rulings are seldom a fair sample.
"""
_MAX_LABELLED_VOTES = 100_000
"""Labels past this many votes still teach reliability, but not the correction in `labels.py`."""


class Label(NamedTuple):
    """A topic's known right value."""

    value: str
    """Its key, as in `WeightedVote`. It need not be among the votes."""
    is_audit: bool = False
    """An audit measures the board, so the board must not learn from it."""


class LabelledTopic(NamedTuple):
    votes: list[WeightedVote]
    value: str
    is_ruling: bool


class TrainingSet:
    """Collects topics one by one, in flat arrays. `Weights.training_set` makes one for a board."""

    def __init__(
        self, *, since: Mapping[str, int] | None = None, muted: Collection[str] = ()
    ) -> None:
        self.since = dict(since or {})
        """For a source that has changed, the seq at which its current period starts."""
        self._muted = muted
        self.sources: dict[tuple[str, bool], int] = {}
        """The number of each `Period`."""
        self.attributes: dict[str, int] = {}
        self.values: dict[str, int] = {}
        self.labelled: dict[str, list[LabelledTopic]] = {}
        """By attribute."""
        self._labelled_votes = 0
        self.topic_attribute = array("i")
        self.topic_label = array("i")
        self.topic_weight = array("b")
        self.vote_topic = array("i")
        self.vote_source = array("i")
        self.vote_value = array("i")
        self.vote_seq = array("q")
        self.vote_confidence = array("d")
        self.vote_factor = array("d")

    def __len__(self) -> int:
        return len(self.vote_topic)

    def add(
        self,
        attribute: str,
        votes: Iterable[WeightedVote],
        *,
        ruled: str | None = None,
        label: Label | None = None,
    ) -> None:
        """Adds a topic. `ruled` is the key of its ruling, which serves if it has no label."""
        topic, sources, values = len(self.topic_attribute), self.sources, self.values
        right = ruled if label is None else None if label.is_audit else label.value
        if self._muted or right is not None:
            votes = [vote for vote in votes if vote.source not in self._muted]
            if right is not None and votes and self._labelled_votes < _MAX_LABELLED_VOTES:
                labelled = LabelledTopic(votes, right, is_ruling=label is None)
                self.labelled.setdefault(attribute, []).append(labelled)
                self._labelled_votes += len(votes)
        self.topic_attribute.append(self.attributes.setdefault(attribute, len(self.attributes)))
        self.topic_label.append(-1 if right is None else values.setdefault(right, len(values)))
        self.topic_weight.append(1 if label is None or label.is_audit else _LABEL_WEIGHT)
        since = self.since
        for source, value, confidence, factor, refutes, seq in votes:
            if refutes or factor <= 0:
                continue
            period = source, source in since and 0 < seq < since[source]
            self.vote_topic.append(topic)
            self.vote_source.append(sources.setdefault(period, len(sources)))
            self.vote_value.append(values.setdefault(value, len(values)))
            self.vote_seq.append(seq)
            self.vote_confidence.append(math.nan if confidence is None else confidence)
            self.vote_factor.append(factor)

    def periods(self) -> list[Period]:
        """In the order of their numbers."""
        return [Period(*period) for period in self.sources]

    def period_of(self, vote: WeightedVote) -> Period:
        return Period(vote.source, 0 < vote.seq < self.since.get(vote.source, 0))

    def start_periods(self, since: Mapping[str, int]) -> None:
        """Moves the votes that each of these sources gave before a seq to its earlier period."""
        self.since.update(since)
        sources = self.sources
        moves = {
            sources[source, False]: (seq, sources.setdefault((source, True), len(sources)))
            for source, seq in since.items()
        }
        for index, (number, seq) in enumerate(zip(self.vote_source, self.vote_seq, strict=True)):
            if number in moves and 0 < seq < moves[number][0]:
                self.vote_source[index] = moves[number][1]
