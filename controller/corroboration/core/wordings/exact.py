"""Groups wordings without a match rule: by merges, spellings of choices, and a tolerance."""

from collections.abc import Mapping
from typing import Any

from blackboard.model.observations import ABSTENTION_KEY
from blackboard.model.topics.commands import TopicCommand
from blackboard.model.topics.votes import Vote
from blackboard.model.topics.wordings import Anchors, Overrides, finding_key
from controller.corroboration.core.policies import Rules


class ExactGrouper:
    """It needs no values: a vote has its key and its number."""

    __slots__ = ("_rules", "anchors")

    size = 0
    refs: Mapping[str, int] = {}

    def __init__(self, rules: Rules) -> None:
        self._rules = rules
        tolerance = rules.policy.tolerance
        self.anchors = Anchors(tolerance) if isinstance(tolerance, float) else None

    def add(self, vote: Vote, value: Any) -> bool:
        return False

    def remove(self, vote: Vote) -> bool:
        return False

    def note(self, command: TopicCommand) -> None:
        pass

    def joins(self, vote: Vote, value: Any, other: Vote, overrides: Overrides) -> bool:
        first, second = (self._key(each.key, each.number, overrides) for each in (other, vote))
        return first == second

    def group(
        self, numbers: Mapping[str, float | None], overrides: Overrides, *, is_set: bool
    ) -> dict[str, str]:
        found = {key: self._key(key, number, overrides) for key, number in numbers.items()}
        for _, key, number in overrides.active_rulings(is_set or self._rules.policy.many):
            found[key] = finding_key(key, number, overrides, self.anchors, self._rules.spellings)
        return found

    def _key(self, key: str, number: float | None, overrides: Overrides) -> str:
        if key in self._rules.abstentions and key not in overrides.merges:
            return ABSTENTION_KEY
        return finding_key(key, number, overrides, self.anchors, self._rules.spellings)
