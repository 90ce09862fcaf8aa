"""What a board has learned about its sources, and the weighing that rests on it."""

import math
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from operator import add
from random import Random
from typing import NamedTuple

from controller.corroboration.weights import priors
from controller.corroboration.weights.records import (
    BOARD_KEY,
    Fit,
    Record,
    Say,
    attribute_key,
    post_key,
    source_key,
)
from controller.corroboration.weights.tally import Tally, temper

TAUGHT_SAYS = 32
_SAMPLINGS = (16, 4)
_SAYS_PER_LESSON = 100
"""A sampled topic counts for at most a hundredth of any record."""
_FRESH: Record = {"says": 0.0, "right": 0.0, "stated": 0.0, "odds": 0.0}
_NOTHING: Record = {}
_CACHED_SOURCES, _CACHED_ATTRIBUTES = 20_000, 32


class _Trust(NamedTuple):
    """A source's records on one attribute, in the form that weighing uses."""

    odds: float
    weight: float
    usual_stated: float
    seasoned: bool
    bias: dict[str, list[float]]
    bloc: str
    closeness: float
    says: float
    alone: tuple[float, float] | None
    """For a lone say, the lift to its weight and the unsaid values. None: that needs a tally."""


class Weights:
    """A board's learned state, kept as small JSON records."""

    def __init__(self, records: Mapping[str, Record] | None = None) -> None:
        # A record is replaced, never edited, so it can be shared with the caller and with a Fit.
        self._records = dict(records or {})
        self._changed: set[str] = set()
        self._trusts: dict[str, dict[str, _Trust]] = {}
        self.refits: int = self._records.get(BOARD_KEY, _NOTHING).get("refits", 0)
        """How many refits have been adopted."""

    @staticmethod
    def record_keys(sources: Iterable[str]) -> list[str]:
        """The records that `track_record`, `voice`, `copies` and overall `reliability` read."""
        return [source_key(source) for source in sources]

    def take_changes(self) -> dict[str, Record | None]:
        """The records changed since the last call; None means delete."""
        changed, self._changed = self._changed, set()
        return {key: self._records.get(key) for key in sorted(changed)}

    def adopt(self, fit: Fit) -> None:
        """Replaces all that was learned with a refit's result."""
        self.refits += 1
        old, self._records = self._records, {**fit.records, BOARD_KEY: {"refits": self.refits}}
        self._changed.update(old.keys() - self._records.keys())
        self._changed.update(key for key, new in self._records.items() if old.get(key) != new)
        self._trusts.clear()

    def forget(self, source: str) -> None:
        """Erases a source's records. Refit afterwards, to erase what it taught about others."""
        own, posts = source_key(source), post_key(source, "")
        for key in [key for key in self._records if key == own or key.startswith(posts)]:
            del self._records[key]
            self._changed.add(key)
        self._trusts.pop(source, None)

    def weigh(self, attribute: str, says: Iterable[Say], *, many: bool = False) -> dict[str, float]:
        """The probability of each value that was said or refuted."""
        if isinstance(says, list) and len(says) == 1 and not many:
            # Most observations open a topic, so a lone say skips the tally.
            source, value, confidence, factor, refutes = says[0]
            trust = self._trust(source, attribute)
            if trust.alone is not None and not refutes:
                lift, ways = trust.alone
                score = factor * (_shifted(trust.weight, confidence, trust) + lift)
                score *= temper(score, ways, trust.seasoned)
                return {value: 1 / (1 + ways * math.exp(-score))}
        return self.probabilities(self.tally(attribute, says, many=many))

    def tally(self, attribute: str, says: Iterable[Say], *, many: bool = False) -> Tally:
        tally = Tally(attribute, many, self.refits, 0, 0, 0, {}, [], {})
        if not many:
            tally.bias = [0.0] * len(self._learned(attribute).get("values", ()))
        copied = []
        for say in says:
            tally.built_from += 1
            trust = self._trust(say.source, attribute)
            if trust.closeness:
                key = _bloc_key(trust, say)
                tally.blocs[key] = tally.blocs.get(key, 0.0) + say.factor
                copied.append((say, trust, key))
            else:
                _add(tally, say, trust, 1, say.factor)
        for say, trust, key in copied:
            _add(tally, say, trust, 1, say.factor * _discount(tally.blocs[key], trust))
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
        return tally.probabilities(self._learned(tally.attribute))

    def teach(
        self,
        attribute: str,
        before: Sequence[Say],
        after: Sequence[Say],
        *,
        ruled_before: str | None = None,
        ruled_after: str | None = None,
        lot: int | None = None,
    ) -> None:
        """Moves the sources' records by the difference that a change to one topic makes.

        One topic hardly moves a long record. So where all the sources have one, a sample of the
        topics teaches for all. `lot` decides if this is one. It must not depend on what is said,
        and should seldom change for a topic, so that what is taken out was also put in.
        """
        before, after = before[:TAUGHT_SAYS], after[:TAUGHT_SAYS]
        times = 1
        if lot is not None and ruled_before is None and ruled_after is None:
            times = self._sampled_one_in(attribute, after if len(after) >= len(before) else before)
            if lot % times:
                return
        if ruled_before == ruled_after and before == after:
            return
        lessons: dict[str, list[float]] = {}
        for sign, says, ruled in ((times, after, ruled_after), (-times, before, ruled_before)):
            support = [say for say in says if not say.refutes]
            if ruled is not None:
                truth = {ruled: 1.0}
            elif sum([say.factor for say in support]) > priors.TEACHING_MASS:
                tally = self.tally(attribute, says)
                truth = tally.probabilities(self._learned(attribute), tempered=False)
            else:
                continue
            for source, value, confidence, factor, _ in support:
                lesson = lessons.setdefault(source, [0.0, 0.0, 0.0, 0.0])
                lesson[0] += sign * factor
                lesson[1] += sign * factor * truth.get(value, 0.0)
                if confidence is not None:
                    lesson[2] += sign * factor
                    lesson[3] += sign * factor * _stated_odds(confidence)
        for source, lesson in lessons.items():
            if lesson[0] or lesson[3] or abs(lesson[1]) > self._negligible(source):
                self._learn(source, attribute, *lesson)

    def reliability(self, source: str, attribute: str | None = None) -> float:
        """The chance that the source is right: on `attribute`, where the evidence allows."""
        right, says = self._estimate(source, attribute)
        return min(max(right / says, priors.LEAST_RELIABILITY), priors.MOST_RELIABILITY)

    def track_record(self, source: str) -> tuple[float, float]:
        """How many of its says could be checked, and how many of those are thought right."""
        record = self._records.get(source_key(source), _FRESH)
        return record["says"], record["right"]

    def draw(self, source: str, attribute: str, random: Random) -> float:
        """A plausible reliability. Asking the highest draw first is Thompson sampling."""
        right, says = self._estimate(source, attribute)
        return random.betavariate(right, says - right)

    def voice(self, source: str) -> str:
        """A name shared by sources found to copy each other; otherwise the source's own."""
        record = self._records.get(source_key(source), _FRESH)
        return str(record["bloc"]) if "copies" in record else source

    def copies(self, source: str) -> list[str]:
        """The sources that this one shares too many mistakes with: at most 16."""
        return list(self._records.get(source_key(source), _FRESH).get("copies", ()))

    def _learned(self, attribute: str) -> Record:
        return self._records.get(attribute_key(attribute), _NOTHING)

    def _estimate(self, source: str, attribute: str | None) -> tuple[float, float]:
        """Right says and all says, with the assumed ones."""
        record = self._records.get(source_key(source), _FRESH)
        post = None if attribute is None else self._records.get(post_key(source, attribute))
        assumed = priors.FRESH_RELIABILITY * priors.FRESH_SAYS
        if post is None:
            return record["right"] + assumed, record["says"] + priors.FRESH_SAYS
        elsewhere = max(record["says"] - post["says"], 0.0)
        right = min(max(record["right"] - post["right"], 0.0), elsewhere)
        carried = priors.FRESH_SAYS + min(elsewhere, priors.CARRIED_SAYS)
        expected = (right + assumed) / (elsewhere + priors.FRESH_SAYS)
        return post["right"] + carried * expected, post["says"] + carried

    def _trust(self, source: str, attribute: str) -> _Trust:
        cached = self._trusts.get(source)
        if cached and (trust := cached.get(attribute)):
            return trust
        record = self._records.get(source_key(source), _FRESH)
        if record is _FRESH and source:
            # Strangers are all alike. They share one entry, so that a crowd evicts nobody.
            return self._trust("", attribute)
        learned = self._learned(attribute)
        rows = self._records.get(post_key(source, attribute), _NOTHING).get("bias")
        reliability = self.reliability(source, attribute)
        odds = math.log(reliability / (1 - reliability))
        ways = learned.get("ways", priors.FRESH_WAYS)
        seasoned = record["says"] >= priors.OWN_RECORD_SAYS
        if seasoned:
            alone = None if "values" in learned else (0.0, ways)
        else:
            alone = (math.log(priors.FRESH_WAYS / ways), priors.FRESH_WAYS)
        trust = _Trust(
            odds,
            odds + math.log(ways),
            (record["odds"] + priors.USUAL_STATED * priors.USUAL_STATED_SAYS)
            / (record["stated"] + priors.USUAL_STATED_SAYS),
            seasoned,
            dict(zip(learned["values"], rows, strict=True)) if rows else {},
            record.get("bloc", source),
            record.get("closeness", 0.0),
            self._records.get(post_key(source, attribute), record)["says"],
            alone,
        )
        if cached is None or len(cached) >= _CACHED_ATTRIBUTES:
            if len(self._trusts) >= _CACHED_SOURCES:
                self._trusts.clear()
            cached = self._trusts[source] = {}
        cached[attribute] = trust
        return trust

    def _count(self, tally: Tally, say: Say, sign: int) -> None:
        trust = self._trust(say.source, tally.attribute)
        votes = sign * say.factor
        if trust.closeness:
            key = _bloc_key(trust, say)
            before = tally.blocs.get(key, 0.0)
            after = tally.blocs[key] = max(before + votes, 0.0)
            votes = after * _discount(after, trust) - before * _discount(before, trust)
        tally.changes += 1
        _add(tally, say, trust, sign, votes)

    def _sampled_one_in(self, attribute: str, says: Sequence[Say]) -> int:
        least = min([self._trust(say.source, attribute).says for say in says], default=0)
        return next((times for times in _SAMPLINGS if least >= times * _SAYS_PER_LESSON), 1)

    def _negligible(self, source: str) -> float:
        """A change of credit too small to be worth storing a long record again."""
        return min(self.track_record(source)[0] / 1000, 0.05)

    def _learn(
        self, source: str, attribute: str, says: float, right: float, stated: float, odds: float
    ) -> None:
        # Credit is taken out at today's weights, not those it was given at: hence the bounds.
        own = source_key(source)
        for key in (own, post_key(source, attribute)):
            old = self._records.get(key, _FRESH if key is own else None)
            if old is None:
                continue
            record = self._records[key] = old.copy()
            record["says"] = max(old["says"] + says, 0.0)
            record["right"] = min(max(old["right"] + right, 0.0), record["says"])
            if key is own and (stated or odds):
                record["stated"] = max(old["stated"] + stated, 0.0)
                record["odds"] = old["odds"] + odds if record["stated"] else 0.0
            self._changed.add(key)
        self._trusts.pop(source, None)


def _add(tally: Tally, say: Say, trust: _Trust, sign: int, votes: float) -> None:
    _, value, confidence, _, refutes = say
    # Ruling a value out says less than naming one, unless values do not compete.
    if tally.many:
        weight = trust.odds + math.log(priors.FRESH_WAYS)
    else:
        weight = trust.odds if refutes else trust.weight
    weight = _shifted(weight, confidence, trust)
    finding = tally.findings.get(value)
    if finding is None:
        finding = tally.findings[value] = [0.0, 0.0, 0.0, 0.0]
    finding[0] += sign
    if refutes:
        finding[1] -= votes * weight
    else:
        finding[1] += votes * weight
        finding[2] += votes
        finding[3] += votes * weight
        if trust.seasoned:
            tally.seasoned = max(tally.seasoned + sign, 0)
            if row := trust.bias.get(value):
                row = row if votes == 1 else [votes * each for each in row]
                tally.bias = list(map(add, tally.bias, row))
    if finding[0] <= 0:
        del tally.findings[value]


def _shifted(weight: float, confidence: float | None, trust: _Trust) -> float:
    """Stated confidence moves a weight only as far as it differs from the source's habit."""
    if confidence is not None:
        weight += priors.STATED_SLOPE * (_stated_odds(confidence) - trust.usual_stated)
    return weight if weight > priors.LEAST_WEIGHT else priors.LEAST_WEIGHT


@lru_cache(maxsize=256)
def _stated_odds(confidence: float) -> float:
    if confidence > priors.MOST_STATED:
        confidence = priors.MOST_STATED
    elif confidence < priors.LEAST_STATED:
        confidence = priors.LEAST_STATED
    return math.log(confidence / (1 - confidence))


def _bloc_key(trust: _Trust, say: Say) -> str:
    return f"{say.refutes:d}{len(trust.bloc)}:{trust.bloc}{say.value}"


def _discount(repeats: float, trust: _Trust) -> float:
    return 1 / (1 + max(repeats - 1, 0.0) * trust.closeness)
