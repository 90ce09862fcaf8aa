"""Which finding a say belongs to, given a topic's merges and its policy's tolerance."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from blackboard.model.topics.commands import TopicCommand
from blackboard.model.topics.versions import TopicVersion
from blackboard.model.topics.votes import number_in
from blackboard.model.values import value_key

# 1.1 - 1.0 is a little over 0.1 in floating point, and must be within a tolerance of 0.1.
_ROUNDING = 1 + 1e-9


class Ruled(NamedTuple):
    seq: int
    key: str
    number: float | None


class Overrides:
    """What a topic's directives add up to."""

    __slots__ = ("merges", "parted", "rulings", "targets")

    def __init__(self, directives: Iterable[TopicCommand] = ()) -> None:
        self.merges: dict[str, str] = {}
        """For each merged wording's key, the key of the wording that is shown."""
        self.targets: dict[str, int] = {}
        """For each shown wording's key, the directive that spells it."""
        self.parted: set[str] = set()
        """Wordings that an operator unmerged, which no judge may merge again."""
        self.rulings: list[Ruled] = []
        for directive in directives:
            self.follow(directive)

    def follow(self, directive: TopicCommand) -> None:
        keys = {value_key(value) for value in directive.values}
        match directive.kind:
            case "rule":
                value = directive.value
                self.rulings.append(Ruled(directive.seq, value_key(value), number_in(value)))
            case "withdraw":
                self.rulings.clear()
            case "merge":
                self._merge(keys, value_key(directive.value), directive.seq)
            case "unmerge":
                self._unmerge(keys or set(self.merges))

    def _merge(self, keys: set[str], into: str, seq: int) -> None:
        keys.add(into)
        joined = {self.merges.get(key, key) for key in keys}
        keys.update(key for key, target in self.merges.items() if target in joined)
        self.merges.update(dict.fromkeys(keys, into))
        self.targets = {key: at for key, at in self.targets.items() if key not in keys}
        self.targets[into] = seq
        self.parted -= keys

    def _unmerge(self, keys: set[str]) -> None:
        kept = {key: into for key, into in self.merges.items() if not {key, into} & keys}
        targets = {into for key, into in kept.items() if key != into}
        self.parted.update(self.merges.keys() - kept.keys())
        self.merges = {key: into for key, into in kept.items() if into in targets}
        self.targets = {key: seq for key, seq in self.targets.items() if key in targets}


NO_ORDERS = Overrides()


class Anchors:
    """The numbers that findings stand on, oldest first.

    A number joins the oldest finding within the tolerance. The nearest would change as findings
    come, and measuring from any member would let a finding drift without end.
    """

    __slots__ = ("_numbers", "_placed", "_reach")

    def __init__(self, tolerance: float, numbers: Iterable[tuple[str, float]] = ()) -> None:
        self._reach = tolerance * _ROUNDING
        self._numbers = dict(numbers)
        self._placed: dict[str, str] = {}

    def place(self, key: str, number: float) -> str:
        """The key of the number's finding, which is a new one if none is near."""
        placed = self._placed.get(key)
        if placed is None:
            near = (at for at, value in self._numbers.items() if abs(value - number) <= self._reach)
            placed = self._placed[key] = next(near, key)
            self._numbers.setdefault(placed, number)
        return placed

    def keep(self, keys: Iterable[str]) -> None:
        """Lets go of the findings that are gone."""
        if gone := self._numbers.keys() - keys:
            self._numbers = {key: value for key, value in self._numbers.items() if key not in gone}
            self._placed = {key: at for key, at in self._placed.items() if at not in gone}


def finding_key(key: str, number: float | None, orders: Overrides, anchors: Anchors | None) -> str:
    merged = orders.merges.get(key)
    if merged is not None:
        return merged
    return key if anchors is None or number is None else anchors.place(key, number)


def anchors_of(
    version: TopicVersion, tolerance: float, numbers: Mapping[int, float | None], orders: Overrides
) -> Anchors:
    spelled = sorted((row.ref, row.key) for row in version.rows if row.key not in orders.merges)
    known = ((key, numbers.get(ref)) for ref, key in spelled)
    return Anchors(tolerance, ((key, number) for key, number in known if number is not None))


def rulings_of(orders: Overrides, anchors: Anchors | None, many: bool) -> dict[str, int]:
    """The seq of each ruling that stands, by its finding's key."""
    standing = orders.rulings if many else orders.rulings[-1:]
    return {finding_key(key, number, orders, anchors): seq for seq, key, number in standing}
