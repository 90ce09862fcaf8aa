"""Groups wordings by a match rule, and then applies choices, merges and rulings to the groups."""

from collections.abc import Iterable, Mapping
from typing import Any

from blackboard.model.observations import ABSTENTION_KEY
from blackboard.model.topics.commands import TopicCommand
from blackboard.model.topics.votes import Vote
from blackboard.model.topics.wordings import Overrides
from blackboard.model.values import value_key
from controller.corroboration.core.matching import (
    MAX_CHARS,
    MAX_COMPARED,
    Form,
    Grouping,
    Matcher,
    Verdict,
)
from controller.corroboration.core.policies import Rules

_CHARS_PER_VOTE = 16
"""Once parsed, this much text takes about the memory of a vote."""
_LONG_TEXT_CHARS, _MAX_LONG_TEXT_CHARS = 500, 200_000
"""Of a topic's long texts, only this much is read: the shortest first."""


class _Spelling:
    """A value as it was written. It is parsed when it is first needed."""

    __slots__ = ("chars", "choice", "form", "key", "seqs", "value")

    def __init__(self, key: str, value: Any) -> None:
        self.key, self.value = key, value
        self.chars = len(value) if isinstance(value, str) else 0
        self.form: Form | None = None
        self.choice: str | None = None
        self.seqs: dict[int, None] = {}
        """Of the current votes that have it, oldest first."""


class RuleGrouper:
    """Its groups depend on the topic's current values, and not on their order."""

    __slots__ = (
        "_by_seq",
        "_choices",
        "_departed",
        "_grouping",
        "_named",
        "_rules",
        "_spellings",
        "can_drift",
        "refs",
        "size",
    )

    def __init__(self, rules: Rules, matcher: Matcher) -> None:
        self._rules = rules
        self.can_drift = rules.policy.tolerance is not None or isinstance(rules.policy.match, dict)
        """Values that match need not be equal, so a finding can move in small steps."""
        self._grouping = Grouping(matcher)
        self._spellings: dict[tuple[str, str], _Spelling] = {}
        self._by_seq: dict[int, tuple[str, str]] = {}
        self._departed: dict[int, _Spelling] = {}
        """By seq, values that a finding has shown and that have lost their vote."""
        self._named: dict[str, _Spelling] = {}
        """The values of rulings and merges, by key."""
        self._choices: list[Form] | None = None
        self.refs: Mapping[str, int] = {}
        """After `group`: for each finding, the seq of the record whose value is shown."""
        self.size = 0
        """The memory that its values take, in votes."""

    def add(self, vote: Vote, value: Any) -> bool:
        """True if the topic must be grouped again. So for `remove`."""
        text = value if isinstance(value, str) else repr(value)
        name = self._by_seq[vote.seq] = vote.key, text[:MAX_CHARS]
        if (spelling := self._spellings.get(name)) is None:
            spelling = self._spellings[name] = _Spelling(vote.key, value)
            self.size += len(name[1]) // _CHARS_PER_VOTE
            if len(text) > MAX_CHARS:
                self._parsed(spelling)
        spelling.seqs[vote.seq] = None
        return len(spelling.seqs) == 1

    def remove(self, vote: Vote) -> bool:
        name = self._by_seq.pop(vote.seq)
        seqs = self._spellings[name].seqs
        was_oldest = next(iter(seqs)) == vote.seq
        if was_oldest:
            self._departed[vote.seq] = self._spellings[name]
        del seqs[vote.seq]
        if not seqs:
            del self._spellings[name]
            self.size -= len(name[1]) // _CHARS_PER_VOTE
        return was_oldest

    def add_departed(self, seq: int, value: Any) -> None:
        self._departed[seq] = _Spelling(value_key(value), value)

    def keep_departed(self, seqs: Iterable[int]) -> None:
        self._departed = {seq: self._departed[seq] for seq in seqs if seq in self._departed}

    def has_drifted(self, seq: int, finding: str) -> bool:
        """Whether the value that a finding shows no longer matches the one at `seq`."""
        before, now = self._at(seq), self._at(self.refs.get(finding, 0))
        if before is None or now is None:
            return False
        verdict = self._grouping.matcher.compare(self._parsed(before), self._parsed(now))
        return verdict is not Verdict.MATCH

    def _at(self, seq: int) -> _Spelling | None:
        name = self._by_seq.get(seq)
        return self._departed.get(seq) if name is None else self._spellings[name]

    def note(self, command: TopicCommand) -> None:
        if command.kind in ("rule", "rule_out", "merge"):
            for value in (command.value, *command.values):
                key = value_key(value)
                self._named[key] = _Spelling(key, value)

    def joins(self, vote: Vote, value: Any, other: Vote, overrides: Overrides) -> bool:
        """Whether a vote that is not yet added says the same as a current one."""
        first = self._parsed(_Spelling(vote.key, value))
        second = self._parsed(self._spellings[self._by_seq[other.seq]])
        return self._grouping.matcher.compare(first, second) is Verdict.MATCH

    def group(
        self, numbers: Mapping[str, float | None], overrides: Overrides, *, is_set: bool
    ) -> dict[str, str]:
        """The finding of each wording that has a vote or an active ruling."""
        ruled = {
            key: seq for seq, key, _ in overrides.active_rulings(is_set or self._rules.policy.many)
        }
        voted, unread = self._split_by_budget()
        voted.sort(key=lambda each: self._parsed(each).rank)
        named = [self._named[key] for key in (*ruled, *overrides.merges)]
        found = self._by_rule([*voted, *named], overrides)
        for spelling in unread:
            if spelling.key not in self._rules.abstentions:
                found.setdefault(spelling.key, spelling.key)
        for spelling in named:
            # A person's word counts, even where a source's would be an abstention.
            found.setdefault(spelling.key, spelling.key)
        choices = self._rules.choices or frozenset()
        found = _merged(found, overrides.merges, choices)
        shown = {found[key]: key for key in ruled if found[key] not in choices}
        found = {key: shown.get(to, to) for key, to in found.items()}

        refs: dict[str, int] = {}
        for spelling in (*voted, *unread):
            finding = found.setdefault(spelling.key, ABSTENTION_KEY)
            refs.setdefault(finding, next(iter(spelling.seqs)))
        refs.update(
            {found[key]: seq for key, seq in overrides.targets.items() if found[key] == key}
        )
        refs.update({found[key]: seq for key, seq in ruled.items()})
        self.refs = refs
        return {key: to for key, to in found.items() if key in numbers or key in ruled}

    def _split_by_budget(self) -> tuple[list[_Spelling], list[_Spelling]]:
        """The spellings to read, and those that match only themselves."""
        read, long = list[_Spelling](), list[tuple[int, tuple[str, str]]]()
        for name, spelling in self._spellings.items():
            if _LONG_TEXT_CHARS < spelling.chars <= MAX_CHARS:
                long.append((spelling.chars, name))
            else:
                read.append(spelling)
        unread, total = list[_Spelling](), 0
        for chars, name in sorted(long):
            total += chars
            (read if total <= _MAX_LONG_TEXT_CHARS else unread).append(self._spellings[name])
        return read, unread

    def _by_rule(self, spellings: Iterable[_Spelling], overrides: Overrides) -> dict[str, str]:
        """Leaves out abstentions."""
        chosen: dict[str, str] = {}
        forms = []
        for spelling in spellings:
            form = self._parsed(spelling)
            if spelling.choice is None or spelling.key in overrides.parted:
                forms.append(form)
            else:
                chosen.setdefault(spelling.key, spelling.choice)
        return self._grouping.group(forms, overrides.parted) | chosen

    def _parsed(self, spelling: _Spelling) -> Form:
        if spelling.form is None:
            spelling.form = self._grouping.matcher.parse(spelling.value, spelling.key)
            spelling.choice, spelling.value = self._choice_of(spelling.form), None
        return spelling.form

    def _choice_of(self, form: Form) -> str | None:
        """The one choice that the value matches. A value that matches two is neither."""
        rules, matcher = self._rules, self._grouping.matcher
        if rules.choices is None or form.key in rules.abstentions:
            return None
        if (key := rules.spellings.get(form.key, form.key)) in rules.choices:
            return key
        if form.reading is None:
            return None
        if self._choices is None:
            self._choices = rules.parsed_choices(matcher)
        near = [c for c in self._choices if c.reading and c.reading.block == form.reading.block]
        same = [choice for choice in near if choice.reading == form.reading]
        if not same and len(near) <= MAX_COMPARED:
            same = [choice for choice in near if matcher.compare(form, choice) is Verdict.MATCH]
        return same[0].key if len(same) == 1 else None


def _merged(
    found: dict[str, str], merges: Mapping[str, str], choices: frozenset[str]
) -> dict[str, str]:
    """A merge of two wordings joins their whole groups, under its target or else their choice."""
    if not merges:
        return found
    parents: dict[str, str] = {}

    def root(key: str) -> str:
        while key in parents:
            key = parents[key]
        return key

    for key, into in sorted(merges.items()):
        own, target = root(found[key]), root(found[into])
        if own != target:
            parents[own] = target
    shown = {root(found[into]): into for into in sorted(merges.values())}
    shown.update({root(to): to for to in sorted(choices & parents.keys())})
    shown.update({to: to for to in choices & shown.keys()})
    return {key: shown.get(root(to), to) for key, to in found.items()}
