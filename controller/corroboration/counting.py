"""Counts a topic's says: the voices behind each finding, and each say's share of weight."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import NamedTuple, TypeVar

from blackboard.model.topics.voices import Alias, VoiceGroup, are_independent, links_of, voices_of
from blackboard.model.topics.votes import Provenance, Vote
from controller.corroboration.policies import Rules
from controller.corroboration.ranking import Count
from controller.corroboration.weights import Say as Ballot

K = TypeVar("K")

FAINT = 0.25
"""Two half-lives on, a say still has some weight and is no longer a voice."""

Place = Callable[[Vote], str]
"""Gives the key of a say's finding."""


class Census(NamedTuple):
    counts: dict[str, Count]
    ballots: list[Ballot]
    """In the order of the says."""
    vouched: Collection[str]
    newest: int


def strength(say: Vote, newest: int, half_life: float | None) -> float:
    """What is left of a say's weight. Age runs from the newest say, so that no clock is needed."""
    if half_life is None or say.observed >= newest:
        return 1.0
    return float(0.5 ** ((newest - say.observed) / 1e6 / half_life))


def plain_census(says: Collection[Vote], rules: Rules, alias: Alias) -> Census | None:
    """A short way for most topics: each say is a voice of its own, at full weight. Else None."""
    policy = rules.policy
    if policy.half_life is not None or policy.requires or rules.choices is not None:
        return None
    sides: dict[str, list[int]] = {}
    ballots = []
    for seq, source, key, confidence, refutes, _, _, group, links, hand in says:
        if refutes or group or links or hand or alias(source) != source:
            return None
        sides.setdefault(key, []).append(seq)
        ballots.append(Ballot(source, key, confidence))
    counts = {key: Count(side[0], len(side), 0, len(side)) for key, side in sides.items()}
    return Census(counts, ballots, (), 0)


def census(says: Collection[Vote], place: Place, rules: Rules, alias: Alias) -> Census:
    half_life, required = rules.policy.half_life, rules.policy.requires
    placed = [(place(say), say) for say in says]
    sides: dict[tuple[str, bool], list[Vote]] = {}
    for key, say in placed:
        sides.setdefault((key, say.refutes), []).append(say)

    newest, left, faint = 0, {}, set()
    if half_life is not None:
        newest = max((say.observed for key, say in placed if rules.allows(key)), default=0)
        left = {say.seq: strength(say, newest, half_life) for say in says}
        faint = {seq for seq, share in left.items() if share < FAINT}

    counts: dict[str, Count] = {}
    sharers: dict[int, int] = {}
    vouched = set()
    for (key, refutes), side in sides.items():
        heard = [say for say in side if say.seq not in faint] if faint else side
        voices = len(heard)
        if len(side) > 1 and not are_independent(side, alias):
            voices = len(voices_of(heard, alias))
            # Weighing discounts detected copies by itself, so shares follow declared voices alone.
            sharers.update(_sharers(voices_of(side)))
        ref, for_, against, says_for, says_against = counts.get(key) or (side[0].seq, 0, 0, 0, 0)
        if refutes:
            counts[key] = Count(ref, for_, voices, says_for, len(side))
        else:
            counts[key] = Count(ref, voices, against, len(side), says_against)
            if required and {say.source for say in heard if _vouches(say)}.issuperset(required):
                vouched.add(key)

    if any(say.group for say in says):
        _spread_groups(says, sharers, rules.policy.many)
    ballots = []
    for key, say in placed:
        if rules.choices is None or key in rules.choices:
            among = sharers.get(say.seq, 1)
            factor = left.get(say.seq, 1.0) / among if among else 0.0
            ballots.append(Ballot(say.source, key, say.confidence, factor, say.refutes))
    return Census(counts, ballots, vouched, newest)


def _vouches(say: Vote) -> bool:
    return say.hand is not Provenance.REPEATED and not say.refutes


def _sharers(voices: Iterable[VoiceGroup]) -> dict[int, int]:
    """For each say, how many share its weight; 0 for an echo."""
    among = {}
    for members, echoes in voices:
        among.update({say.seq: len(members) for say in members})
        among.update({say.seq: 0 for say in echoes})
    return among


def _spread_groups(says: Iterable[Vote], sharers: dict[int, int], many: bool) -> None:
    """A group has one source's weight on a topic, also when its members disagree."""
    if many:
        return
    grouped = [say for say in says if say.group and not say.refutes and sharers.get(say.seq, 1)]
    sizes = Counter(say.group for say in grouped)
    for say in grouped:
        sharers[say.seq] = max(sharers.get(say.seq, 1), sizes[say.group])


class Register:
    """Counts the links on each side of each finding, to follow a large topic say by say.

    It misses a say that bridges two voices. So no status changes on its word alone, and a census
    corrects it each time that an eighth of the says have changed.
    """

    __slots__ = ("_alias", "_links", "_vouching")

    def __init__(self, heard: Iterable[tuple[str, Vote]], alias: Alias) -> None:
        self._alias = alias
        self._links: Counter[tuple[str, bool, str]] = Counter()
        self._vouching: Counter[tuple[str, str]] = Counter()
        for key, say in heard:
            self.move(key, say, 1)

    def move(self, key: str, say: Vote, sign: int) -> bool:
        """Adds or takes out a say. True when it is a voice of its own."""
        if say.hand is Provenance.REPEATED:
            return False
        alone = True
        for each in set(links_of(say, self._alias)):
            before = self._links[key, say.refutes, each]
            alone = alone and min(before, before + sign) == 0
            _shift(self._links, (key, say.refutes, each), sign)
        if _vouches(say):
            _shift(self._vouching, (key, say.source), sign)
        return alone

    def vouched(self, counts: Mapping[str, Count], required: Collection[str]) -> set[str]:
        if not required:
            return set()
        return {key for key in counts if all((key, name) in self._vouching for name in required)}


def _shift(counter: Counter[K], key: K, by: int) -> None:
    counter[key] += by
    if not counter[key]:
        del counter[key]
