"""Blocs: sources that repeat each other, and so count for little more than one."""

from dataclasses import dataclass

import numpy as np

from controller.corroboration.weights.panel import Flags, Floats, Ints, Panel, group, total

_LEAST_MEETINGS = 5
_MOST_MEETINGS = 2_000_000
_WIDEST_WINDOW = 40
_MOST_LINKS = 200_000

_SHARED_MISTAKES = 0.5
_DOUBT = 3.0
"""Mistakes taken to be unshared before any is seen, so that a few coincidences prove nothing."""


@dataclass(frozen=True, slots=True)
class Blocs:
    """For each source, its bloc's number and how closely the bloc moves together, from 0 to 1."""

    label: Ints
    closeness: Floats
    votes: Floats
    """For each say, what it counts for once its bloc's repetitions are discounted."""


def no_blocs(panel: Panel) -> Blocs:
    return Blocs(np.arange(panel.sources), np.zeros(panel.sources), panel.factor)


class Meetings:
    """Pairs of says on one topic, for the pairs of sources that meet often enough to compare.

    A say meets only its neighbours in a shuffled order, which keeps crowded topics linear.
    """

    def __init__(self, panel: Panel) -> None:
        self._panel = panel
        says = np.flatnonzero(np.bincount(panel.source)[panel.source] >= _LEAST_MEETINGS)
        shuffle = np.random.default_rng(0).random(len(says))
        says = says[np.argsort(panel.topic[says] + shuffle, kind="stable")]
        topic = panel.topic[says]
        ones, others, count = [says[:0]], [says[:0]], 0
        for gap in range(1, _WIDEST_WINDOW + 1):
            near = np.flatnonzero(topic[gap:] == topic[:-gap])
            count += len(near)
            if not len(near) or (gap > 1 and count > _MOST_MEETINGS):
                break
            ones.append(says[near])
            others.append(says[near + gap])
        one, other = np.concatenate(ones), np.concatenate(others)
        a, b = panel.source[one], panel.source[other]
        pair, low, high = group(np.minimum(a, b), np.maximum(a, b))
        often = (np.bincount(pair) >= _LEAST_MEETINGS) & (low != high)
        keep = often[pair]
        self._one, self._other = one[keep], other[keep]
        self._pair = (np.cumsum(often) - 1)[pair[keep]]
        self._low, self._high = low[often], high[often]
        self._same = panel.finding[self._one] == panel.finding[self._other]

    def __len__(self) -> int:
        return len(self._pair)

    def agreement(self, ones: Flags, others: Flags) -> float:
        """How often a source of one set agrees with one of the other."""
        across = ones[self._low] & others[self._high] | ones[self._high] & others[self._low]
        met = across[self._pair]
        return float((met & self._same).sum() / max(met.sum(), 1))

    def lookalikes(self, likeness: float, doubt: float) -> Blocs:
        """Blocs that avoid `likeness` of the disagreements that others have on the same topics.

        This needs no belief, so it finds a bloc that outvotes everyone. It also joins good
        sources that agree because they are right, so it is only ever a place to start from.
        """
        panel = self._panel
        # A huge bloc makes every topic look calm, so at first repetition counts for less.
        votes = panel.factor / np.sqrt(np.bincount(panel.finding))[panel.finding]
        size = np.bincount(panel.topic)
        disagreed = total(self._pair, ~self._same)
        for _ in range(2):
            discord = 1 - total(panel.finding_topic, panel.shares(votes) ** 2)
            discord *= size / np.maximum(size - 1, 1)
            expected = total(self._pair, discord[panel.topic[self._one]])
            label, closeness = self._cluster(expected - disagreed, expected, likeness, doubt)
            blocs = self._discount(label, np.sqrt(closeness))
            if not closeness.any():
                break
            votes = blocs.votes
        return blocs

    def copiers(self, belief: Floats, known: Blocs) -> Blocs:
        """Blocs that share most of their mistakes, beyond those that fool outsiders too."""
        panel, one, other = self._panel, self._one, self._other
        # A value that is probably right is no mistake at all. Otherwise the small doubt left on
        # every topic would add up, and convict sources that are simply always right.
        mistake = np.maximum(1 - 2 * belief, 0)[panel.finding]
        outside = []
        for scope in (panel.finding, panel.topic):
            outside.append(total(scope, known.votes)[scope] - self._own(scope, known))
        fooled = mistake * (outside[0] / (outside[1] + 1)).clip(0, 1)
        by_chance = total(self._pair, fooled[one] + fooled[other]) / 2
        made = total(self._pair, mistake[one] + mistake[other]) / 2
        shared = total(self._pair, mistake[one] * self._same)
        return self._discount(
            *self._cluster(shared - by_chance, made - by_chance, _SHARED_MISTAKES, _DOUBT)
        )

    def _own(self, scope: Ints, blocs: Blocs) -> Floats:
        """For each say, its bloc's votes on the same finding or topic."""
        own = blocs.votes.copy()
        source = self._panel.source
        inside = np.flatnonzero(blocs.closeness[source])
        together = group(scope[inside], blocs.label[source[inside]])[0]
        own[inside] = total(together, own[inside])[together]
        return own

    def _discount(self, label: Ints, closeness: Floats) -> Blocs:
        panel = self._panel
        repeats = self._own(panel.finding, Blocs(label, closeness, panel.factor)) - 1
        votes = panel.factor / (1 + np.maximum(repeats, 0) * closeness[panel.source])
        return Blocs(label, closeness, votes)

    def _cluster(
        self, hits: Floats, chances: Floats, least: float, doubt: float
    ) -> tuple[Ints, Floats]:
        """Joins the closest pairs first, while the hits between two blocs stay above `least`."""
        low, high, sources = self._low, self._high, self._panel.sources
        rate = hits / (chances + doubt)
        close = np.flatnonzero(rate >= least)
        close = close[np.argsort(-rate[close], kind="stable")][:_MOST_LINKS]
        suspect = np.zeros(sources, dtype=bool)
        suspect[low[close]] = suspect[high[close]] = True
        among = np.flatnonzero(suspect[low] & suspect[high] & (rate < least))[:_MOST_LINKS]
        among = np.concatenate([close, among])

        links: dict[int, dict[int, tuple[float, float]]] = {}
        columns = (column[among].tolist() for column in (low, high, hits, chances))
        for a, b, hit, chance in zip(*columns, strict=True):
            links.setdefault(a, {})[b] = links.setdefault(b, {})[a] = (hit, chance)
        label = list(range(sources))
        members = {source: [source] for source in links}
        for first, second in zip(low[close].tolist(), high[close].tolist(), strict=True):
            a, b = label[first], label[second]
            if a == b or links[a][b][0] < least * (links[a][b][1] + doubt):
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
        bloc = labels[low[inside]]
        closeness = total(bloc, hits[inside], sources) / (
            total(bloc, chances[inside], sources) + doubt
        )
        return labels, closeness.clip(0, 1)[labels]
