"""Groups a topic's distinct values. The result depends on the set of values, not on their order."""

from collections.abc import Collection, Hashable, Iterable, Sequence
from itertools import combinations
from operator import attrgetter

from controller.corroboration.core.matching.matcher import Form, Matcher
from controller.corroboration.core.matching.numbers import Amount
from controller.corroboration.core.matching.rule import Rule, Verdict

MAX_COMPARED = 48
"""In a block, only this many readings, the clearest, are compared in pairs."""

_Clusters = list[list[int]]
"""Groups of positions in a list of details."""


def group(matcher: Matcher, forms: Iterable[Form], parted: Collection[str] = ()) -> dict[str, str]:
    """For each value's key, the key of the clearest wording in its group.

    Abstentions are left out. A value whose key is in `parted` stays alone. Of several spellings
    with one key, the clearest is read.
    """
    return Grouping(matcher).group(forms, parted)


class Grouping:
    """Groups one topic again and again, and remembers the comparisons of the last time."""

    __slots__ = ("_blocks", "matcher")

    def __init__(self, matcher: Matcher) -> None:
        self.matcher = matcher
        self._blocks: dict[Hashable, _Block] = {}

    def group(self, forms: Iterable[Form], parted: Collection[str] = ()) -> dict[str, str]:
        """Returns what the function `group` does."""
        shown: dict[str, str] = {}
        blocks: dict[Hashable, dict[Hashable, list[str]]] = {}
        for key, reading, abstains, _ in sorted(forms, key=attrgetter("rank")):
            if key not in shown and not abstains:
                shown[key] = key
                if reading is not None and key not in parted:
                    blocks.setdefault(reading.block, {}).setdefault(reading.detail, []).append(key)
        known, self._blocks = self._blocks, {}
        for name, by_detail in blocks.items():
            keys = list(by_detail.values())
            if len(keys) > 1:
                block = self._blocks[name] = known.get(name) or _Block(self.matcher.rule)
                for first, *others in map(sorted, block.cluster(list(by_detail))):
                    for other in others:
                        keys[first] += keys[other]
                        keys[other] = []
            for members in keys:
                for key in members:
                    shown[key] = members[0]
        return shown


class _Block:
    """The comparisons among the details of one block."""

    __slots__ = ("_clusters", "_details", "_ids", "_next_id", "_rule", "_verdicts")

    def __init__(self, rule: Rule) -> None:
        self._rule = rule
        self._details: list[Hashable] = []
        self._clusters: _Clusters = []
        self._ids: dict[Hashable, int] = {}
        self._next_id = 0
        self._verdicts: dict[tuple[int, int], Verdict] = {}

    def cluster(self, details: list[Hashable]) -> _Clusters:
        """`details` are distinct, and the clearest comes first."""
        amounts = [detail for detail in details if isinstance(detail, Amount)]
        if len(amounts) == len(details):
            return _cluster_amounts(self._rule, amounts)
        details = details[:MAX_COMPARED]
        if details != self._details:
            self._details = details
            self._clusters = _cluster_pairs(self._rule, details, self._compare(details))
        return self._clusters

    def _compare(self, details: list[Hashable]) -> dict[tuple[int, int], Verdict]:
        """The verdict on each pair of positions, the lower first."""
        ids = [self._ids.get(detail, self._next_id + at) for at, detail in enumerate(details)]
        self._ids, self._next_id = dict(zip(details, ids, strict=True)), self._next_id + len(ids)
        known, self._verdicts, verdicts = self._verdicts, {}, {}
        for i, j in combinations(range(len(ids)), 2):
            verdict = known.get((ids[i], ids[j])) or self._rule.compare(details[i], details[j])
            self._verdicts[ids[i], ids[j]] = verdicts[i, j] = verdict
        return verdicts


def _cluster_pairs(
    rule: Rule, details: list[Hashable], verdicts: dict[tuple[int, int], Verdict]
) -> _Clusters:
    """Joins two groups if one of their members matches all the others, and no two conflict."""
    matches: list[set[int]] = [set() for _ in details]
    conflicts: list[set[int]] = [set() for _ in details]
    for (i, j), verdict in verdicts.items():
        if verdict is not Verdict.UNRELATED:
            related = matches if verdict is Verdict.MATCH else conflicts
            related[i].add(j)
            related[j].add(i)
    pairs = [pair for pair, verdict in verdicts.items() if verdict is Verdict.MATCH]
    pairs.sort(key=lambda pair: rule.distance(details[pair[0]], details[pair[1]]))
    clusters = [[at] for at in range(len(details))]
    for i, j in pairs:
        one, other = clusters[i], clusters[j]
        if one is other or not all(conflicts[at].isdisjoint(other) for at in one):
            continue
        members = {*one, *other}
        if any(len(matches[at] & members) == len(members) - 1 for at in members):
            one += other
            for at in other:
                clusters[at] = one
    return [cluster for at, cluster in enumerate(clusters) if cluster[0] == at]


def _cluster_amounts(rule: Rule, amounts: Sequence[Amount]) -> _Clusters:
    """Joins the nearest neighbours first, as long as a group's two ends match."""
    order = sorted(range(len(amounts)), key=amounts.__getitem__)
    ordered = [amounts[at] for at in order]
    other_end = list(range(len(order)))
    values = [amount.value for amount in ordered]
    scales = [amount.scale for amount in ordered]  # At a group's low end, its smallest.
    for gap in sorted(range(1, len(order)), key=lambda at: values[at] - values[at - 1]):
        low, high = other_end[gap - 1], other_end[gap]
        scale = min(scales[low], scales[gap])
        if rule.compare(Amount(values[low], scale), ordered[high]) is Verdict.MATCH:
            other_end[low], other_end[high], scales[low] = high, low, scale
    clusters, low = [], 0
    while low < len(order):
        clusters.append(order[low : other_end[low] + 1])
        low = other_end[low] + 1
    return clusters
