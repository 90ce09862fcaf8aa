"""Which finding a vote belongs to, given a topic's merges and its policy."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from blackboard.model.topics.commands import LABEL_KINDS, TopicCommand
from blackboard.model.topics.record import TopicRecord
from blackboard.model.topics.versions import TopicVersion
from blackboard.model.topics.votes import number_in
from blackboard.model.values import value_key

# 1.1 - 1.0 is a little over 0.1 in floating point, and must be within a tolerance of 0.1.
_ROUNDING = 1 + 1e-9


class RuledValue(NamedTuple):
    seq: int
    key: str
    number: float | None


class Overrides:
    """The combined effect of a topic's rulings, merges and labels."""

    __slots__ = (
        "_commands",
        "decides",
        "ignored",
        "is_audit",
        "label",
        "merges",
        "parted",
        "ruled_out",
        "rulings",
        "targets",
        "unmerged",
        "verdicts",
    )

    def __init__(self, commands: Iterable[TopicCommand] = (), ignored: Iterable[int] = ()) -> None:
        self._commands: list[TopicCommand] = []
        self.verdicts: dict[int, str] = {}
        """The judge of each merge that a judge has made, by its seq."""
        self.ignored = frozenset(ignored)
        """The seqs of those that do not count."""
        self.merges: dict[str, str] = {}
        """For each merged wording's key, the key of the wording that is shown."""
        self.targets: dict[str, int] = {}
        """For each shown wording's key, the seq of the command that holds it."""
        self.unmerged: set[str] = set()
        """Wordings that an operator unmerged, which no judge may merge again."""
        self.parted: set[str] = set()
        """Wordings that an operator unmerged, which no match rule may join again."""
        self.rulings: list[RuledValue] = []
        self.ruled_out: dict[str, int] = {}
        """The seq of each ruling against a value, by the value's key."""
        self.label: TopicCommand | None = None
        self.is_audit = False
        """An audit drew the topic, so its label or ruling only measures the board."""
        self.decides = False
        """It has had a ruling or a merge."""
        for command in commands:
            self.apply(command)

    def ignoring(self, seqs: Iterable[int]) -> "Overrides":
        return Overrides(self._commands, seqs)

    def apply(self, command: TopicCommand) -> None:
        self._commands.append(command)
        self.decides |= command.kind not in LABEL_KINDS
        if command.judged:
            self.verdicts[command.seq] = command.by
        if command.seq in self.ignored:
            return
        keys = {value_key(value) for value in command.values}
        match command.kind:
            case "rule":
                value = command.value
                self.rulings.append(RuledValue(command.seq, value_key(value), number_in(value)))
                self.ruled_out.pop(value_key(value), None)
            case "rule_out":
                self.ruled_out[value_key(command.value)] = command.seq
            case "withdraw":
                self.rulings.clear()
                self.ruled_out.clear()
            case "label" | "unlabel":
                self.label = command if command.kind == "label" else None
            case "audit":
                self.is_audit = True
            case "merge":
                self._merge(keys, value_key(command.value), command.seq)
            case "unmerge":
                self._unmerge(keys or set(self.merges))
                self.parted.update(command.parted)
                self.unmerged.update(command.parted)

    def active_rulings(self, many: bool) -> list[RuledValue]:
        return self.rulings if many else self.rulings[-1:]

    def ruled(self, record: TopicRecord, many: bool) -> dict[str, int]:
        """The seq of each active ruling, by its finding's key."""
        ruled = {record.finding_of(key): seq for seq, key, _ in self.active_rulings(many)}
        against = self._against(record)
        return {key: seq for key, seq in ruled.items() if seq > against.get(key, 0)}

    def excluded(self, record: TopicRecord, many: bool) -> dict[str, int]:
        """Likewise for the rulings against a value. Of two on one finding, the later holds."""
        ruled = self.ruled(record, many)
        return {key: seq for key, seq in self._against(record).items() if key not in ruled}

    def _against(self, record: TopicRecord) -> dict[str, int]:
        by_seq = sorted((seq, key) for key, seq in self.ruled_out.items())
        return {record.finding_of(key): seq for seq, key in by_seq}

    def _merge(self, keys: set[str], into: str, seq: int) -> None:
        keys.add(into)
        joined = {self.merges.get(key, key) for key in keys}
        keys.update(key for key, target in self.merges.items() if target in joined)
        self.merges.update(dict.fromkeys(keys, into))
        self.targets = {key: at for key, at in self.targets.items() if key not in keys}
        self.targets[into] = seq
        self.unmerged -= keys

    def _unmerge(self, keys: set[str]) -> None:
        kept = {key: into for key, into in self.merges.items() if not {key, into} & keys}
        targets = {into for key, into in kept.items() if key != into}
        self.unmerged.update(self.merges.keys() - kept.keys())
        self.merges = {key: into for key, into in kept.items() if into in targets}
        self.targets = {key: seq for key, seq in self.targets.items() if key in targets}


NO_OVERRIDES = Overrides()


class Anchors:
    """The number that represents each finding, oldest first.

    A number joins the oldest finding within the tolerance. The nearest would change as findings
    come, and measuring from any member would let a finding drift without end.
    """

    __slots__ = ("_keys", "_max_distance", "_numbers")

    def __init__(self, tolerance: float) -> None:
        self._max_distance = tolerance * _ROUNDING
        self._numbers: dict[str, float] = {}
        self._keys: dict[str, str] = {}

    def restore(
        self, version: TopicVersion, values: Mapping[int, Any], overrides: Overrides
    ) -> None:
        """`values` are those of the records that the version's rows refer to."""
        for ref, key in sorted((row.ref, row.key) for row in version.rows):
            if key not in overrides.merges and (number := number_in(values.get(ref))) is not None:
                self._numbers[key] = number

    def key_for(self, key: str, number: float) -> str:
        """The key of the number's finding, which is a new one if none is near."""
        found = self._keys.get(key)
        if found is None:
            near = (
                at
                for at, value in self._numbers.items()
                if abs(value - number) <= self._max_distance
            )
            found = self._keys[key] = next(near, key)
            self._numbers.setdefault(found, number)
        return found

    def retain(self, keys: Iterable[str]) -> None:
        """Drops the anchors of all other findings."""
        if removed := self._numbers.keys() - keys:
            self._numbers = {
                key: value for key, value in self._numbers.items() if key not in removed
            }
            self._keys = {key: at for key, at in self._keys.items() if at not in removed}


def finding_key(
    key: str,
    number: float | None,
    overrides: Overrides,
    anchors: Anchors | None,
    spellings: Mapping[str, str],
) -> str:
    """`spellings` are those of the policy's `Choices`."""
    chosen = spellings.get(key, key)
    merged = overrides.merges.get(key) or overrides.merges.get(chosen)
    if merged is not None:
        return spellings.get(merged, merged)
    return chosen if anchors is None or number is None else anchors.key_for(chosen, number)
