"""What a board has learned about its sources, and the weighing that rests on it."""

import math
from collections.abc import Iterable, Mapping, Sequence
from random import Random

from controller.corroboration.weights.records import Fit, Record, Say
from controller.corroboration.weights.tally import Tally

TAUGHT_SAYS = 32
_FRESH = {"says": 0.0, "right": 0.0}
_WAYS = 4.0


class Weights:
    """A board's learned state, kept as small JSON records."""

    def __init__(self, records: Mapping[str, Record] | None = None) -> None:
        self._records = {key: dict(record) for key, record in (records or {}).items()}
        self._changed: set[str] = set()

    def take_changes(self) -> dict[str, Record | None]:
        """The records changed since the last call; None means delete. Encode them at once."""
        changed, self._changed = self._changed, set()
        return {key: self._records.get(key) for key in sorted(changed)}

    @property
    def refits(self) -> int:
        """How many refits have been adopted."""
        return int(self._records.get("board", {}).get("refits", 0))

    def adopt(self, fit: Fit) -> None:
        """Replaces all that was learned with a refit's result."""
        records = {**fit.records, "board": {"refits": self.refits + 1}}
        self._changed.update(self._records, records)
        self._records = {key: dict(record) for key, record in records.items()}

    def forget(self, source: str) -> None:
        """Erases a source's record. Refit afterwards, to erase what it taught about others."""
        self._records.pop(f"s:{source}", None)
        self._changed.add(f"s:{source}")

    def weigh(self, attribute: str, says: Iterable[Say], *, many: bool = False) -> dict[str, float]:
        """The probability of each value that was said or refuted."""
        return self.probabilities(self.tally(attribute, says, many=many))

    def tally(self, attribute: str, says: Iterable[Say], *, many: bool = False) -> Tally:
        tally = Tally(attribute, many, self.refits)
        for say in says:
            self._count(tally, say, 1)
        tally.built_from, tally.changes = tally.changes, 0
        return tally

    def count(self, tally: Tally, say: Say) -> None:
        self._count(tally, say, 1)

    def uncount(self, tally: Tally, say: Say) -> None:
        """Takes out a say, which must be equal to one that was counted."""
        self._count(tally, say, -1)

    def is_stale(self, tally: Tally) -> bool:
        """Whether a refit, or changes to an eighth of its says, call for a new tally."""
        return tally.refits != self.refits or tally.changes * 8 > tally.built_from

    def probabilities(self, tally: Tally) -> dict[str, float]:
        temper = 1 / (1 + 0.15 * max(tally.mass - 1, 0))
        if tally.many:
            return {
                value: 0.5 + 0.5 * math.tanh((temper * score - 1) / 2)
                for value, score in tally.scores.items()
            }
        top = max(0.0, max(tally.scores.values(), default=0.0))
        odds = {value: math.exp(temper * (score - top)) for value, score in tally.scores.items()}
        total = sum(odds.values()) + max(_WAYS + 1 - len(odds), 1) * math.exp(-temper * top)
        return {value: odd / total for value, odd in odds.items()}

    def teach(
        self,
        attribute: str,
        before: Sequence[Say],
        after: Sequence[Say],
        *,
        ruled_before: str | None = None,
        ruled_after: str | None = None,
    ) -> None:
        """Moves the sources' records by the difference that a change to one topic makes."""
        lessons = [
            (sign, says, self.weigh(attribute, says) if ruled is None else {ruled: 1.0})
            for sign, says, ruled in (
                (1, after[:TAUGHT_SAYS], ruled_after),
                (-1, before[:TAUGHT_SAYS], ruled_before),
            )
            if len(says) > 1 or ruled is not None
        ]
        for sign, says, truth in lessons:
            for say in says:
                if not say.refutes:
                    key = f"s:{say.source}"
                    record = self._records.setdefault(key, dict(_FRESH))
                    record["says"] = max(record["says"] + sign * say.factor, 0.0)
                    record["right"] += sign * say.factor * truth.get(say.value, 0.0)
                    self._changed.add(key)

    def reliability(self, source: str, attribute: str | None = None) -> float:
        """The chance that the source is right: on `attribute`, where the evidence allows."""
        record = self._records.get(f"s:{source}", _FRESH)
        return min(max(float(record["right"] + 3.2) / float(record["says"] + 4), 0.02), 0.95)

    def track_record(self, source: str) -> tuple[float, float]:
        """How many of its says could be checked, and how many of those are thought right."""
        record = self._records.get(f"s:{source}", _FRESH)
        return record["says"], min(max(record["right"], 0.0), record["says"])

    def draw(self, source: str, attribute: str, random: Random) -> float:
        """A plausible reliability. Asking the highest draw first is Thompson sampling."""
        says, right = self.track_record(source)
        return random.betavariate(right + 3.2, says - right + 0.8)

    def voice(self, source: str) -> str:
        """A name shared by sources found to copy each other; otherwise the source's own."""
        return str(self._records.get(f"s:{source}", {}).get("voice", source))

    def copies(self, source: str) -> list[str]:
        """The sources that this one shares too many mistakes with: at most 16."""
        return list(self._records.get(f"s:{source}", {}).get("copies", ()))

    def _count(self, tally: Tally, say: Say, sign: int) -> None:
        reliability = self.reliability(say.source)
        score = math.log(reliability / (1 - reliability))
        if say.confidence is not None:
            stated = min(max(say.confidence, 0.05), 0.95)
            score += 0.5 * math.log(stated / (1 - stated) / 4)
        score = -max(0.1, score) if say.refutes else max(0.1, score + math.log(_WAYS))
        tally.changes += 1
        tally.mass += sign * say.factor
        tally.says[say.value] = tally.says.get(say.value, 0) + sign
        tally.scores[say.value] = tally.scores.get(say.value, 0.0) + sign * say.factor * score
        if tally.says[say.value] <= 0:
            del tally.says[say.value], tally.scores[say.value]
