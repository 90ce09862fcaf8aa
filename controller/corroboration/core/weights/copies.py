"""Finds clusters of sources that copy each other, and so count for little more than one."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from controller.corroboration.core.weights.arrays import Floats, Ints, VoteArrays, group, total

_MIN_SHARED_TOPICS = 5
_MAX_PAIRS = 2_000_000
_MAX_WINDOW = 40
_MAX_LINKS = 200_000

_MIN_SHARED_MISTAKES = 0.5
_SMOOTHING = 3.0
"""Unshared mistakes that are assumed at the start, so that a few coincidences prove nothing."""


@dataclass(frozen=True, slots=True)
class CopyClusters:
    """For each source, its cluster's number and how closely the cluster agrees, from 0 to 1."""

    label: Ints
    closeness: Floats
    effective: Floats
    """For each vote, what it counts for after its cluster's repetitions are discounted."""


def no_clusters(data: VoteArrays) -> CopyClusters:
    return CopyClusters(np.arange(data.sources), np.zeros(data.sources), data.factor)


class VotePairs:
    """Pairs of votes on one topic, for the pairs of sources that share enough topics to compare.

    A vote is paired only with its neighbours in a shuffled order, so large topics stay linear.
    """

    def __init__(self, data: VoteArrays) -> None:
        self._data = data
        votes = np.flatnonzero(np.bincount(data.source)[data.source] >= _MIN_SHARED_TOPICS)
        shuffle = np.random.default_rng(0).random(len(votes))
        votes = votes[np.argsort(data.topic[votes] + shuffle, kind="stable")]
        topic = data.topic[votes]
        ones, others, count = [votes[:0]], [votes[:0]], 0
        for gap in range(1, _MAX_WINDOW + 1):
            near = np.flatnonzero(topic[gap:] == topic[:-gap])
            count += len(near)
            if not len(near) or (gap > 1 and count > _MAX_PAIRS):
                break
            ones.append(votes[near])
            others.append(votes[near + gap])
        one, other = np.concatenate(ones), np.concatenate(others)
        a, b = data.source[one], data.source[other]
        pair, low, high = group(np.minimum(a, b), np.maximum(a, b))
        often = (np.bincount(pair) >= _MIN_SHARED_TOPICS) & (low != high)
        keep = often[pair]
        self._one, self._other = one[keep], other[keep]
        self._pair = (np.cumsum(often) - 1)[pair[keep]]
        self._low, self._high = low[often], high[often]
        self._same = data.finding[self._one] == data.finding[self._other]

    def __len__(self) -> int:
        return len(self._pair)

    def agreement(self, ones: NDArray[np.bool_], others: NDArray[np.bool_]) -> float:
        """How often a source of one set agrees with one of the other."""
        across = ones[self._low] & others[self._high] | ones[self._high] & others[self._low]
        met = across[self._pair]
        return float((met & self._same).sum() / max(met.sum(), 1))

    def similar_sources(self, similarity: float, smoothing: float) -> CopyClusters:
        """Clusters that avoid `similarity` of the disagreements that others have on their topics.

        This needs no belief, so it finds a cluster that outvotes everyone. It also joins good
        sources that agree because they are right, so it is only a starting point.
        """
        data = self._data
        # A huge cluster hides the disagreement on every topic, so repetition starts discounted.
        effective = data.factor / np.sqrt(np.bincount(data.finding))[data.finding]
        size = np.bincount(data.topic)
        disagreed = total(self._pair, ~self._same)
        for _ in range(2):
            disagreement = 1 - total(data.finding_topic, data.shares(effective) ** 2)
            disagreement *= size / np.maximum(size - 1, 1)
            expected = total(self._pair, disagreement[data.topic[self._one]])
            label, closeness = self._cluster(expected - disagreed, expected, similarity, smoothing)
            clusters = self.discount(label, np.sqrt(closeness))
            if not closeness.any():
                break
            effective = clusters.effective
        return clusters

    def copiers(self, belief: Floats, known: CopyClusters) -> CopyClusters:
        """Clusters that share most of their mistakes, beyond those that outsiders make too."""
        data, one, other = self._data, self._one, self._other
        # A value that is probably right is no mistake at all. Otherwise the small uncertainty on
        # every topic would add up, and sources that are always right would look like copiers.
        mistake = np.maximum(1 - 2 * belief, 0)[data.finding] * data.tie_limit
        outside = []
        for scope in (data.finding, data.topic):
            outside.append(total(scope, known.effective)[scope] - self._cluster_votes(scope, known))
        common_mistake = mistake * (outside[0] / (outside[1] + 1)).clip(0, 1)
        by_chance = total(self._pair, common_mistake[one] + common_mistake[other]) / 2
        made = total(self._pair, mistake[one] + mistake[other]) / 2
        shared = total(self._pair, mistake[one] * self._same)
        return self.discount(
            *self._cluster(shared - by_chance, made - by_chance, _MIN_SHARED_MISTAKES, _SMOOTHING)
        )

    def _cluster_votes(self, scope: Ints, clusters: CopyClusters) -> Floats:
        """For each vote, its cluster's effective votes on the same finding or topic."""
        own = clusters.effective.copy()
        source = self._data.source
        inside = np.flatnonzero(clusters.closeness[source])
        together = group(scope[inside], clusters.label[source[inside]])[0]
        own[inside] = total(together, own[inside])[together]
        return own

    def discount(self, label: Ints, closeness: Floats) -> CopyClusters:
        """These clusters, with what each vote counts for in them."""
        data = self._data
        repeats = self._cluster_votes(data.finding, CopyClusters(label, closeness, data.factor)) - 1
        effective = data.factor / (1 + np.maximum(repeats, 0) * closeness[data.source])
        return CopyClusters(label, closeness, effective)

    def _cluster(
        self, hits: Floats, chances: Floats, min_rate: float, smoothing: float
    ) -> tuple[Ints, Floats]:
        """Joins the closest pairs first, while two clusters' hit rate is at least `min_rate`."""
        low, high, sources = self._low, self._high, self._data.sources
        rate = hits / (chances + smoothing)
        close = np.flatnonzero(rate >= min_rate)
        close = close[np.argsort(-rate[close], kind="stable")][:_MAX_LINKS]
        suspect = np.zeros(sources, dtype=bool)
        suspect[low[close]] = suspect[high[close]] = True
        among = np.flatnonzero(suspect[low] & suspect[high] & (rate < min_rate))[:_MAX_LINKS]
        among = np.concatenate([close, among])

        links: dict[int, dict[int, tuple[float, float]]] = {}
        columns = (column[among].tolist() for column in (low, high, hits, chances))
        for a, b, hit, chance in zip(*columns, strict=True):
            links.setdefault(a, {})[b] = links.setdefault(b, {})[a] = (hit, chance)
        label = list(range(sources))
        members = {source: [source] for source in links}
        for first, second in zip(low[close].tolist(), high[close].tolist(), strict=True):
            a, b = label[first], label[second]
            if a == b or links[a][b][0] < min_rate * (links[a][b][1] + smoothing):
                continue
            if len(members[a]) < len(members[b]):
                a, b = b, a
            for third, (hit, chance) in links.pop(b).items():
                del links[third][b]
                if third != a:
                    had = links[a].get(third, (0.0, 0.0))
                    links[a][third] = links[third][a] = (had[0] + hit, had[1] + chance)
            for source in members[b]:
                label[source] = a
            members[a] += members.pop(b)

        labels = np.array(label, dtype=np.int64)
        inside = labels[low] == labels[high]
        cluster = labels[low[inside]]
        cluster_hits = total(cluster, hits[inside], sources)
        closeness = cluster_hits / (total(cluster, chances[inside], sources) + smoothing)
        return labels, closeness.clip(0, 1)[labels]
