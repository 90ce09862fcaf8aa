"""Weighs a topic's votes with what a board has learned, and learns from the result."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from controller.corroboration.core.weights import priors
from controller.corroboration.core.weights.online import MAX_SUSPICION, RecordDelta, add_credit
from controller.corroboration.core.weights.ratings import Rating
from controller.corroboration.core.weights.records import (
    NEW_SOURCE,
    WeightedVote,
    profile_key,
    source_key,
)
from controller.corroboration.core.weights.scores import TopicScores, temper
from controller.corroboration.core.weights.sources import SourceRecords

MAX_ONLINE_VOTES = 32
"""`train` reads only this many votes of a topic. Larger topics are trained on in refits."""
_SMALL_STEP, _LARGE_STEP = 4, 16
_MIN_VOTES_PER_SAMPLE = 100
"""A sampled topic counts for at most a hundredth of any record."""


class Weights(SourceRecords):
    """What a board has learned. `Weights(records)` resumes from those of `take_changes`."""

    def weigh(
        self, attribute: str, votes: Iterable[WeightedVote], *, many: bool = False
    ) -> dict[str, float]:
        """The probability of each value that has a vote for or against it, unless that is muted."""
        if isinstance(votes, list) and len(votes) == 1 and not many:
            # Most observations open a topic, so a single vote takes a closed form of the scores.
            source, value, confidence, factor, refutes, _ = votes[0]
            rating = self._rating(source, attribute)
            if rating.alone is not None and not refutes:
                lift, wrong_values, correlation = rating.alone
                weight = rating.weight
                if confidence is not None:
                    weight += rating.shift(confidence)
                    if confidence < priors.UNSURE_BELOW:
                        factor *= rating.share_when_unsure(confidence)
                score = factor * (max(weight, priors.MIN_WEIGHT) + lift)
                score *= temper(score, wrong_values, correlation)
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
            rating = self.rating_of(vote, attribute)
            if rating is None:
                continue
            if rating.closeness:
                key = _cluster_key(rating, vote)
                scores.blocs[key] = scores.blocs.get(key, 0.0) + vote.factor
                copied.append((vote, rating, key))
            else:
                scores.add(vote, rating, 1, vote.factor)
        for vote, rating, key in copied:
            scores.add(vote, rating, 1, vote.factor * rating.discount(scores.blocs[key]))
        return scores

    def update(self, scores: TopicScores, vote: WeightedVote, sign: int) -> None:
        """Adds a vote (`sign` 1), or removes one equal to a vote that was added (-1)."""
        rating = self.rating_of(vote, scores.attribute)
        if rating is None:
            return
        effective = sign * vote.factor
        if rating.closeness:
            key = _cluster_key(rating, vote)
            before = scores.blocs.get(key, 0.0)
            after = scores.blocs[key] = max(before + effective, 0.0)
            effective = after * rating.discount(after) - before * rating.discount(before)
        scores.changes += 1
        scores.add(vote, rating, sign, effective)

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
        deltas: defaultdict[str, RecordDelta] = defaultdict(RecordDelta)
        for times, votes, ruled in ((step, after, ruled_after), (-step, before, ruled_before)):
            truth = self._truth(attribute, votes) if ruled is None else {ruled: 1.0}
            if truth:
                add_credit(deltas, self._current(votes), truth, times)
        for source, delta in deltas.items():
            self._apply(delta, source, attribute, step)

    def rating_of(self, vote: WeightedVote, attribute: str) -> Rating | None:
        """The rating of the period that the vote is from. None if its source is muted."""
        source = vote.source
        if source in self._muted:
            return None
        cached = self._cache.get(source)  # Saves a call on the path of every observation.
        rating = (cached and cached.get(attribute)) or self._rating(source, attribute)
        return rating.earlier if rating.since and 0 < vote.seq < rating.since else rating

    def _sampling_step(self, attribute: str, votes: Sequence[WeightedVote]) -> int:
        step = _LARGE_STEP
        for vote in votes:
            samples = self._rating(vote.source, attribute).votes / _MIN_VOTES_PER_SAMPLE
            if samples < _SMALL_STEP:
                return 1
            if samples < step:
                step = _SMALL_STEP
        return step

    def _truth(self, attribute: str, votes: Sequence[WeightedVote]) -> Mapping[str, float]:
        """What each value's supporters are credited with. Empty if nobody could check them."""
        support = [v.factor for v in votes if not (v.refutes or v.source in self._muted)]
        if sum(support) <= priors.MIN_TRAINING_MASS:
            return {}
        scores = self.score(attribute, votes)
        truth = scores.probabilities(self._attribute_record(attribute), tempered=False)
        # A tie cannot show who is wrong. Favouring the better record would amplify chance.
        if tied := scores.tied_leaders():
            truth |= dict.fromkeys(tied, sum([truth[value] for value in tied]) / len(tied))
        return truth

    def _current(self, votes: Sequence[WeightedVote]) -> Sequence[WeightedVote]:
        """Only these move a record. A muted source's record, and an earlier one, stand still."""
        muted, since = self._muted, self._since
        if not (muted or since):
            return votes
        return [v for v in votes if not (v.source in muted or 0 < v.seq < since.get(v.source, 0))]

    def _apply(self, delta: RecordDelta, source: str, attribute: str, step: int) -> None:
        key = source_key(source)
        old = self._records.get(key, NEW_SOURCE)
        if delta.is_negligible(old):
            return
        record = delta.applied_to(old)
        if step > 1:  # With shorter records, refits come often enough by themselves.
            record["suspicion"] = delta.suspicion(old, step)
            self.suspects_drift |= record["suspicion"] > MAX_SUSPICION
        self._put(source, key, record)
        if (profile := self._records.get(key := profile_key(source, attribute))) is not None:
            self._put(source, key, delta.applied_to(profile))


def _cluster_key(rating: Rating, vote: WeightedVote) -> str:
    return f"{vote.refutes:d}{len(rating.cluster)}:{rating.cluster}{vote.value}"
