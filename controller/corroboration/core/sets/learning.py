"""Each attribute's rates, and whether they are due to be learned again."""

from dataclasses import dataclass

from controller.corroboration.core.sets.fit import MIN_TOPICS
from controller.corroboration.core.sets.rates import DEFAULT_RATES, Rates

_MAX_EXACT_LISTS = 200
"""Up to this many lists, every change is followed by a fit."""
_MIN_GROWTH = 0.02


@dataclass(slots=True)
class AttributeModel:
    """Stored as JSON."""

    topics: int = 0
    """How many have a list."""
    lists: int = 0
    changes: int = 0
    """How many there have been since the topics were last weighed under a fit."""
    rates: Rates = DEFAULT_RATES

    @property
    def is_due(self) -> bool:
        if self.topics < MIN_TOPICS:
            return bool(self.changes) and self.rates != DEFAULT_RATES
        return self.changes >= (1 if self.lists <= _MAX_EXACT_LISTS else _MIN_GROWTH * self.lists)


class SetModels:
    """A board's models, by attribute id."""

    def __init__(self, models: dict[str, AttributeModel] | None = None) -> None:
        self.models = models or {}
        self.due = {id: None for id, model in self.models.items() if model.is_due}
        self.changed: set[str] = set()
        """The ids of the models to store."""
        self.changes = 0
        """How many there have been on the board since the controller started."""

    def rates(self, attribute: str) -> Rates:
        model = self.models.get(attribute)
        return DEFAULT_RATES if model is None else model.rates

    def count_change(self, attribute: str, lists_before: int, lists_after: int) -> None:
        """Notes a change to a topic that has or had lists."""
        model = self.models.setdefault(attribute, AttributeModel())
        model.topics += bool(lists_after) - bool(lists_before)
        model.lists += lists_after - lists_before
        model.changes += 1
        self.changes += 1
        self._mark(attribute)

    def set_rates(self, attribute: str, rates: Rates) -> None:
        self.models[attribute].rates = rates
        self.changed.add(attribute)

    def finish(self, attribute: str, changes: int) -> None:
        """The attribute's topics are now weighed under a fit that had seen that many changes."""
        self.models[attribute].changes -= changes
        self.due.pop(attribute, None)
        self._mark(attribute)

    def _mark(self, attribute: str) -> None:
        self.changed.add(attribute)
        if self.models[attribute].is_due:
            self.due[attribute] = None
