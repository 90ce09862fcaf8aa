"""What a board has learned about its sources, and the weighing of votes with it."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from operator import add
from random import Random
from typing import NamedTuple

from controller.corroboration.core.weights import priors
from controller.corroboration.core.weights.records import (
    BOARD_KEY,
    Record,
    WeightedVote,
    attribute_key,
    profile_key,
    source_key,
)
from controller.corroboration.core.weights.scores import TopicScores, temper

MAX_ONLINE_VOTES = 32
"""`train` reads only this many votes of a topic. Larger topics are trained on in refits."""
_SAMPLING_STEPS = (16, 4)
_MIN_VOTES_PER_SAMPLE = 100
"""A sampled topic counts for at most a hundredth of any record."""
_NEW_SOURCE: Record = {"says": 0.0, "right": 0.0, "stated": 0.0, "odds": 0.0}
_EMPTY: Record = {}
_MAX_CACHED_SOURCES, _MAX_CACHED_ATTRIBUTES = 20_000, 32


class _Rating(NamedTuple):
    """A source's records on one attribute, in the form that weighing uses."""

    odds: float
    weight: float
    usual_stated: float
    has_record: bool
    bias: dict[str, list[float]]
    cluster: str
    closeness: float
    votes: float
    alone: tuple[float, float] | None
    """For a topic's only vote: the lift to its weight, and `wrong_values`. None with biases."""


@dataclass(slots=True)
class _RecordDelta:
    votes: float = 0.0
    right: float = 0.0
    stated: float = 0.0
    odds: float = 0.0


class Weights:
    """What a board has learned. `Weights(records)` resumes from those of `take_changes`."""

    def __init__(self, records: Mapping[str, Record] | None = None) -> None:
        # A record is replaced, never edited, so it can be shared with the caller.
        self._records = dict(records or {})
        self._changed: set[str] = set()
        self._cache: dict[str, dict[str, _Rating]] = {}
        self.refits: int = self._records.get(BOARD_KEY, _EMPTY).get("refits", 0)
        """How many refits there have been."""

    @staticmethod
    def record_keys(sources: Iterable[str]) -> list[str]:
        """The records that `track_record`, `voice`, `copies` and overall `reliability` read."""
        return [source_key(source) for source in sources]

    def take_changes(self) -> dict[str, Record | None]:
        """The records changed since the last call; None means delete."""
        changed, self._changed = self._changed, set()
        return {key: self._records.get(key) for key in sorted(changed)}

    def replace(self, records: Mapping[str, Record]) -> None:
        """Replaces all that was learned with a refit's result."""
        self.refits += 1
        old, self._records = self._records, {**records, BOARD_KEY: {"refits": self.refits}}
        self._changed.update(old.keys() - self._records.keys())
        self._changed.update(key for key, new in self._records.items() if old.get(key) != new)
        self._cache.clear()

    def forget(self, source: str) -> None:
        """Erases a source's records. Refit afterwards, to erase its effect on those of others."""
        own, profiles = source_key(source), profile_key(source, "")
        for key in [key for key in self._records if key == own or key.startswith(profiles)]:
            del self._records[key]
            self._changed.add(key)
        self._cache.pop(source, None)

    def weigh(
        self, attribute: str, votes: Iterable[WeightedVote], *, many: bool = False
    ) -> dict[str, float]:
        """The probability of each value that has a vote for or against it."""
        if isinstance(votes, list) and len(votes) == 1 and not many:
            # Most observations open a topic, so a single vote takes a closed form of the scores.
            source, value, confidence, factor, refutes, _ = votes[0]
            rating = self._rating(source, attribute)
            if rating.alone is not None and not refutes:
                lift, wrong_values = rating.alone
                score = factor * (_shifted(rating.weight, confidence, rating) + lift)
                score *= temper(score, wrong_values, rating.has_record)
                return {value: 1 / (1 + wrong_values * math.exp(-score))}
        return self.probabilities(self.score(attribute, votes, many=many))

    def score(
        self, attribute: str, votes: Iterable[WeightedVote], *, many: bool = False
    ) -> TopicScores:
        scores = TopicScores(attribute, many, self.refits)
        if not many:
            scores.bias = [0.0] * len(self._attribute_record(attribute).get("values", ()))
        copied = []
        for vote in votes:
            scores.built_from += 1
            rating = self._rating(vote.source, attribute)
            if rating.closeness:
                key = _cluster_key(rating, vote)
                scores.blocs[key] = scores.blocs.get(key, 0.0) + vote.factor
                copied.append((vote, rating, key))
            else:
                _add(scores, vote, rating, 1, vote.factor)
        for vote, rating, key in copied:
            _add(scores, vote, rating, 1, vote.factor * _discount(scores.blocs[key], rating))
        return scores

    def update(self, scores: TopicScores, vote: WeightedVote, sign: int) -> None:
        """Adds a vote (`sign` 1), or removes one equal to a vote that was added (-1)."""
        rating = self._rating(vote.source, scores.attribute)
        effective = sign * vote.factor
        if rating.closeness:
            key = _cluster_key(rating, vote)
            before = scores.blocs.get(key, 0.0)
            after = scores.blocs[key] = max(before + effective, 0.0)
            effective = after * _discount(after, rating) - before * _discount(before, rating)
        scores.changes += 1
        _add(scores, vote, rating, sign, effective)

    def is_stale(self, scores: TopicScores) -> bool:
        """Whether to score again from all votes: after a refit, or changes to an eighth of them."""
        return scores.refits != self.refits or scores.changes * 8 > scores.built_from

    def probabilities(self, scores: TopicScores) -> dict[str, float]:
        return scores.probabilities(self._attribute_record(scores.attribute))

    def train(
        self,
        attribute: str,
        before: Sequence[WeightedVote],
        after: Sequence[WeightedVote],
        *,
        ruled_before: str | None = None,
        ruled_after: str | None = None,
        sample_hash: int | None = None,
    ) -> None:
        """Updates reliability from one topic's votes before and after a change, in a stable order.

        One topic hardly moves a long record, so where all the sources have one, only a sample of
        the topics is used. `sample_hash` decides whether this is one. It must not depend on the
        values, and should seldom change for a topic, so that what is subtracted was also added.
        """
        before, after = before[:MAX_ONLINE_VOTES], after[:MAX_ONLINE_VOTES]
        step = 1
        if sample_hash is not None and ruled_before is None and ruled_after is None:
            step = self._sampling_step(attribute, after if len(after) >= len(before) else before)
            if sample_hash % step:
                return
        if ruled_before == ruled_after and before == after:
            return
        deltas: dict[str, _RecordDelta] = {}
        for sign, votes, ruled in ((step, after, ruled_after), (-step, before, ruled_before)):
            support = [vote for vote in votes if not vote.refutes]
            if ruled is not None:
                truth = {ruled: 1.0}
            elif sum([vote.factor for vote in support]) > priors.MIN_TRAINING_MASS:
                scores = self.score(attribute, votes)
                truth = scores.probabilities(self._attribute_record(attribute), tempered=False)
            else:
                continue
            for source, value, confidence, factor, _, _ in support:
                delta = deltas.get(source) or deltas.setdefault(source, _RecordDelta())
                delta.votes += sign * factor
                delta.right += sign * factor * truth.get(value, 0.0)
                if confidence is not None:
                    delta.stated += sign * factor
                    delta.odds += sign * factor * _stated_odds(confidence)
        for source, delta in deltas.items():
            if delta.votes or delta.odds or abs(delta.right) > self._negligible(source):
                self._update_records(source, attribute, delta)

    def reliability(self, source: str, attribute: str | None = None) -> float:
        """The chance that the source is right: on `attribute`, where the evidence allows."""
        right, votes = self._estimate(source, attribute)
        return min(max(right / votes, priors.MIN_RELIABILITY), priors.MAX_RELIABILITY)

    def track_record(self, source: str) -> tuple[float, float]:
        """How many of its votes could be checked, and how many of those are thought right."""
        record = self._records.get(source_key(source), _NEW_SOURCE)
        return record["says"], record["right"]

    def sample_reliability(self, source: str, attribute: str, random: Random) -> float:
        """Draws from the posterior. Asking the highest draw first is Thompson sampling."""
        right, votes = self._estimate(source, attribute)
        return random.betavariate(right, votes - right)

    def voice(self, source: str) -> str:
        """A name shared by sources found to copy each other; otherwise the source's own."""
        record = self._records.get(source_key(source), _NEW_SOURCE)
        return str(record["bloc"]) if "copies" in record else source

    def copies(self, source: str) -> list[str]:
        """The sources that this one shares too many mistakes with: at most 16."""
        return list(self._records.get(source_key(source), _NEW_SOURCE).get("copies", ()))

    def _attribute_record(self, attribute: str) -> Record:
        return self._records.get(attribute_key(attribute), _EMPTY)

    def _estimate(self, source: str, attribute: str | None) -> tuple[float, float]:
        """Right votes and all votes, including those of the prior."""
        record = self._records.get(source_key(source), _NEW_SOURCE)
        profile = None if attribute is None else self._records.get(profile_key(source, attribute))
        if profile is None:
            return record["right"] + priors.RIGHT_VOTES, record["says"] + priors.VOTES
        elsewhere = max(record["says"] - profile["says"], 0.0)
        right = min(max(record["right"] - profile["right"], 0.0), elsewhere)
        carried = priors.VOTES + min(elsewhere, priors.MAX_CARRIED_VOTES)
        expected = (right + priors.RIGHT_VOTES) / (elsewhere + priors.VOTES)
        return profile["right"] + carried * expected, profile["says"] + carried

    def _rating(self, source: str, attribute: str) -> _Rating:
        cached = self._cache.get(source)
        if cached and (rating := cached.get(attribute)):
            return rating
        record = self._records.get(source_key(source), _NEW_SOURCE)
        if record is _NEW_SOURCE and source:
            # New sources are all equal. They share one cache entry, so that they evict no others.
            return self._rating("", attribute)
        learned = self._attribute_record(attribute)
        profile = self._records.get(profile_key(source, attribute), _EMPTY)
        reliability = self.reliability(source, attribute)
        odds = math.log(reliability / (1 - reliability))
        wrong_values = learned.get("ways", priors.WRONG_VALUES)
        has_record = record["says"] >= priors.MIN_RECORD_VOTES
        if has_record:
            alone = None if "values" in learned else (0.0, wrong_values)
        else:
            alone = (math.log(priors.WRONG_VALUES / wrong_values), priors.WRONG_VALUES)
        rating = _Rating(
            odds,
            odds + math.log(wrong_values),
            (record["odds"] + priors.STATED_ODDS) / (record["stated"] + priors.STATED_VOTES),
            has_record,
            dict(zip(learned["values"], profile["bias"], strict=True)) if "bias" in profile else {},
            record.get("bloc", source),
            record.get("closeness", 0.0),
            (profile or record)["says"],
            alone,
        )
        if cached is None or len(cached) >= _MAX_CACHED_ATTRIBUTES:
            if len(self._cache) >= _MAX_CACHED_SOURCES:
                self._cache.clear()
            cached = self._cache[source] = {}
        cached[attribute] = rating
        return rating

    def _sampling_step(self, attribute: str, votes: Sequence[WeightedVote]) -> int:
        fewest = min([self._rating(vote.source, attribute).votes for vote in votes], default=0)
        return next((step for step in _SAMPLING_STEPS if fewest >= step * _MIN_VOTES_PER_SAMPLE), 1)

    def _negligible(self, source: str) -> float:
        """A change of credit too small to be worth storing a long record again."""
        return min(self.track_record(source)[0] / 1000, 0.05)

    def _update_records(self, source: str, attribute: str, delta: _RecordDelta) -> None:
        # Credit is subtracted at the current weights, not those it was added at: hence the bounds.
        own = source_key(source)
        for key in (own, profile_key(source, attribute)):
            old = self._records.get(key, _NEW_SOURCE if key is own else None)
            if old is None:
                continue
            record = self._records[key] = old.copy()
            record["says"] = max(old["says"] + delta.votes, 0.0)
            record["right"] = min(max(old["right"] + delta.right, 0.0), record["says"])
            if key is own and (delta.stated or delta.odds):
                record["stated"] = max(old["stated"] + delta.stated, 0.0)
                record["odds"] = old["odds"] + delta.odds if record["stated"] else 0.0
            self._changed.add(key)
        self._cache.pop(source, None)


def _add(
    scores: TopicScores, vote: WeightedVote, rating: _Rating, sign: int, effective: float
) -> None:
    _, value, confidence, _, refutes, _ = vote
    # Ruling a value out says less than naming one, unless values do not compete.
    if scores.many:
        weight = rating.odds + math.log(priors.WRONG_VALUES)
    else:
        weight = rating.odds if refutes else rating.weight
    weight = _shifted(weight, confidence, rating)
    finding = scores.findings.get(value)  # See `TopicScores.findings` for its four sums.
    if finding is None:
        finding = scores.findings[value] = [0.0, 0.0, 0.0, 0.0]
    finding[0] += sign
    if refutes:
        finding[1] -= effective * weight
    else:
        finding[1] += effective * weight
        finding[2] += effective
        finding[3] += effective * weight
        if rating.has_record:
            scores.seasoned = max(scores.seasoned + sign, 0)
            if row := rating.bias.get(value):
                row = row if effective == 1 else [effective * each for each in row]
                scores.bias = list(map(add, scores.bias, row))
    if finding[0] <= 0:
        del scores.findings[value]


def _shifted(weight: float, confidence: float | None, rating: _Rating) -> float:
    """Stated confidence moves a weight only as far as it differs from the source's average."""
    if confidence is not None:
        weight += priors.STATED_SLOPE * (_stated_odds(confidence) - rating.usual_stated)
    return weight if weight > priors.MIN_WEIGHT else priors.MIN_WEIGHT


@lru_cache(maxsize=256)
def _stated_odds(confidence: float) -> float:
    confidence = min(max(confidence, priors.MIN_STATED), priors.MAX_STATED)
    return math.log(confidence / (1 - confidence))


def _cluster_key(rating: _Rating, vote: WeightedVote) -> str:
    return f"{vote.refutes:d}{len(rating.cluster)}:{rating.cluster}{vote.value}"


def _discount(repeats: float, rating: _Rating) -> float:
    return 1 / (1 + max(repeats - 1, 0.0) * rating.closeness)
