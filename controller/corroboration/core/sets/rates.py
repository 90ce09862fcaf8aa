"""How often sources list true and false items, and what listing or omitting one then shows."""

import math
from collections.abc import Mapping
from typing import NamedTuple

from blackboard.model.topics.votes import link


class SourceRates(NamedTuple):
    hit: float
    """The chance that it lists a true item."""
    false_alarm: float
    """The chance that it lists a false one. Always below `hit`."""

    @property
    def listing(self) -> float:
        """What listing an item adds to the item's log odds."""
        return math.log(self.hit / self.false_alarm)

    @property
    def omitting(self) -> float:
        """What leaving it out adds. It is negative."""
        return math.log((1 - self.hit) / (1 - self.false_alarm))


class Rates(NamedTuple):
    """The model of one attribute. The defaults hold until it has been learned."""

    base_rate: float = 0.25
    """The share of true ones among the items that a source might list."""
    newcomer: SourceRates = SourceRates(0.6, 0.05)
    sources: Mapping[str, SourceRates] = {}
    """By a hash of the source's name, so that erasing a source need not reach it."""

    def of(self, source: str) -> SourceRates:
        return self.sources.get(link("source", source), self.newcomer)


DEFAULT_RATES = Rates()
