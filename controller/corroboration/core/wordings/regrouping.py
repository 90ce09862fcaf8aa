"""Follows a topic's wordings as votes come and go, and keeps each finding's id as they regroup."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import zip_longest
from typing import Any, NamedTuple

from blackboard.model.observations import ABSTENTION_KEY
from blackboard.model.topics.commands import TopicCommand
from blackboard.model.topics.record import NO_RECORD, TopicRecord
from blackboard.model.topics.versions import PROMOTED, FindingState
from blackboard.model.topics.votes import Vote
from blackboard.model.topics.wordings import Overrides
from blackboard.model.values import VALUE_KEY_CHARS, digest
from controller.corroboration.core.policies import Rules
from controller.corroboration.core.wordings.exact import ExactGrouper
from controller.corroboration.core.wordings.matched import RuleGrouper

Grouper = ExactGrouper | RuleGrouper


def grouper_for(rules: Rules, question: str | None) -> Grouper:
    matcher = rules.matcher(question)
    return ExactGrouper(rules) if matcher is None else RuleGrouper(rules, matcher)


class Regrouping(NamedTuple):
    record: TopicRecord
    successors: Mapping[str, str] | None = None
    """For the key of each earlier finding that goes on, its key now. None if keys are ids."""
    moved: bool = False
    """A wording that stays has another finding, so earlier counts are void."""


class Wordings:
    __slots__ = (
        "_counts", "_gone", "_is_stale", "_new", "_numbers", "_shown", "_successors", "grouper",
        "items", "lists",
    )  # fmt: skip

    def __init__(self, grouper: Grouper) -> None:
        self.grouper = grouper
        self.lists = self.items = 0
        """How many votes are whole lists, and how many items those have."""
        self._counts: Counter[str] = Counter()
        self._numbers: dict[str, float | None] = {}
        """The key of each wording that has a vote, oldest first, with its number."""
        self._new: set[str] = set()
        self._gone: set[str] = set()
        self._shown: Counter[str] = Counter()
        self._successors: dict[str, str] = {}
        """For a wording that its source has just replaced by one that says the same: that one."""
        self._is_stale = True

    def __len__(self) -> int:
        return len(self._counts)

    def load(self, votes: Iterable[Vote], values: Mapping[int, Any]) -> None:
        """Takes the votes that the topic's record already accounts for."""
        for vote in votes:
            self.add(vote, values.get(vote.seq))
        self._new.clear()

    def add(self, vote: Vote, value: Any) -> None:
        if vote.items is not None:
            self._count_list(vote.items, 1)
            for item, each in zip_longest(vote.items, value or ()):
                self.add(item, each)
            return
        if vote.key not in self._counts:
            self._numbers[vote.key] = vote.number
            self._new.add(vote.key)
        self._counts[vote.key] += 1
        for key in vote.shown:
            self._shown[key] += 1
        if vote.key != ABSTENTION_KEY:
            self._is_stale |= self.grouper.add(vote, value)

    def replace(self, old: Sequence[Vote], vote: Vote, value: Any, overrides: Overrides) -> None:
        for each in old:
            is_reworded = self._counts[each.key] == 1 and each.key != vote.key
            if is_reworded and self.joins(vote, value, each, overrides):
                self._successors[each.key] = vote.key
        self.add(vote, value)
        for each in old:
            self.remove(each)

    def _count_list(self, items: Sequence[Vote], sign: int) -> None:
        self.lists, self.items = self.lists + sign, self.items + sign * len(items)
        self._is_stale = True

    def remove(self, vote: Vote) -> None:
        if vote.items is not None:
            self._count_list(vote.items, -1)
            for item in vote.items:
                self.remove(item)
            return
        if _decrement(self._counts, vote.key):
            del self._numbers[vote.key]
            self._gone.add(vote.key)
        for key in vote.shown:
            self._is_stale |= _decrement(self._shown, key)
        if vote.key != ABSTENTION_KEY:
            self._is_stale |= self.grouper.remove(vote)

    def joins(self, vote: Vote, value: Any, other: Vote, overrides: Overrides) -> bool:
        """Whether a vote that is not yet added says the same as a current one."""
        if ABSTENTION_KEY in (vote.key, other.key) or (vote.items, other.items) != (None, None):
            return False
        return self.grouper.joins(vote, value, other, overrides)

    def note(self, command: TopicCommand, votes: Iterable[Vote]) -> None:
        self.grouper.note(command)
        # Numbers that come apart find their findings in the order of the current votes.
        self._numbers = {
            each.key: each.number
            for vote in votes
            for each in ((vote,) if vote.items is None else vote.items)
        }
        self._is_stale = True

    def invalidate(self) -> None:
        self._is_stale = True

    def joined_by_verdicts(self, overrides: Overrides) -> list[str]:
        """The wordings that would not be in their finding without judges' merges."""
        keys, is_set = dict.fromkeys(self._numbers), self.lists > 0
        without = self.grouper.group(keys, overrides.ignoring(overrides.verdicts), is_set=is_set)
        found = self.grouper.group(keys, overrides, is_set=is_set)
        return sorted(key for key in keys if without[key] != without.get(found[key], found[key]))

    def count_abstentions(self, record: TopicRecord) -> int:
        if ABSTENTION_KEY not in record.wordings.values():
            return self._counts[ABSTENTION_KEY]
        keys = [key for key, to in record.wordings.items() if to == ABSTENTION_KEY]
        return sum(self._counts[key] for key in (ABSTENTION_KEY, *keys))

    def regroup(
        self, old: TopicRecord, rows: Sequence[FindingState], overrides: Overrides
    ) -> Regrouping:
        """`old` and `rows` are the topic's record and findings before the latest changes."""
        if not (self._is_stale or self._new or self._gone):
            return Regrouping(old)
        if not (self._is_stale or old.matched or old.ids or self._shown or len(self._new) > 1):
            return Regrouping(self._extended(old, overrides))
        found = self.grouper.group(self._numbers, overrides, is_set=self.lists > 0)
        matched = isinstance(self.grouper, RuleGrouper)
        moved = any(to != old.finding_of(key) for key, to in found.items() if key not in self._new)
        successors, ids, announced = None, old.ids, NO_RECORD.announced
        if matched or old.matched or old.ids:
            reworded = {key: found[to] for key, to in self._successors.items() if to in found}
            successors = _successors(old, rows, reworded | found)
            ended: set[str] = set()
            if isinstance(self.grouper, RuleGrouper):
                announced, ended = _limit_drift(self.grouper, old, rows, successors)
            ids = _ids(old, successors, set(found.values()), ended)
        # An echo stays one after the wording that it was shown has gone.
        for key in self._shown.keys() - found.keys():
            finding = old.finding_of(key)
            found[key] = (successors or {}).get(finding, finding)
        wordings = {key: to for key, to in found.items() if key != to}
        self._new, self._gone, self._successors, self._is_stale = set(), set(), {}, False
        record = old._replace(
            matched=matched, wordings=wordings, ids=ids, announced=announced, lists=self.lists
        )
        return Regrouping(record, successors, moved)

    def _extended(self, old: TopicRecord, overrides: Overrides) -> TopicRecord:
        """Without a match rule, a wording that comes or goes moves no other."""
        new = {key: self._numbers[key] for key in self._new if key in self._numbers}
        wordings = dict(old.wordings)
        for key in self._gone:
            wordings.pop(key, None)
        found = self.grouper.group(new, overrides, is_set=self.lists > 0)
        wordings.update((key, to) for key, to in found.items() if key != to)
        self._new, self._gone, self._successors = set(), set(), {}
        return old._replace(wordings=wordings) if wordings or old.wordings else old


def _decrement(counter: Counter[str], key: str) -> bool:
    """True if the key is gone."""
    counter[key] -= 1
    if counter[key]:
        return False
    del counter[key]
    return True


def _successors(
    old: TopicRecord, rows: Sequence[FindingState], found: Mapping[str, str]
) -> dict[str, str]:
    """A finding goes on where its shown wording is, or else where most of its wordings are.

    Of two that join, the better one goes on.
    """
    members: dict[str, Counter[str]] = {}
    for key, finding in old.wordings.items():
        if key in found and finding not in found:
            members.setdefault(finding, Counter())[found[key]] += 1
    findings, successors = set(found.values()) - {ABSTENTION_KEY}, {}
    for row in rows:
        key = found.get(row.key, row.key)
        if key not in findings and (sizes := members.get(row.key)):
            key = max(sorted(sizes), key=sizes.__getitem__)
        if key in findings:
            findings.remove(key)
            successors[row.key] = key
    return successors


def _limit_drift(
    grouper: RuleGrouper, old: TopicRecord, rows: Sequence[FindingState], successors: dict[str, str]
) -> tuple[dict[str, int], set[str]]:
    """Ends each promoted finding whose value no longer matches the one that readers were told.

    Removes those from `successors`. Returns the record's `announced`, and the ids that ended.
    """
    announced, ended = {}, set()
    for row in rows if grouper.can_drift and not old.lists else ():
        if row.status == PROMOTED and (key := successors.get(row.key)):
            id = old.id_of(row.key)
            seq = old.announced.get(id, row.ref)
            if key != row.key and grouper.has_drifted(seq, key):
                del successors[row.key]
                ended.add(id)
            elif key != row.key or id in old.announced:
                announced[id] = seq
    grouper.keep_departed(announced.values())
    return announced, ended


def _ids(
    old: TopicRecord, successors: Mapping[str, str], keys: Collection[str], ended: set[str]
) -> dict[str, str]:
    """A new finding's id is its key, unless a finding that it has left has that id."""
    ids = {key: old.id_of(before) for before, key in successors.items()}
    taken = {*ids.values(), *ended}
    for key in sorted(taken.intersection(keys) - ids.keys()):
        id = key
        while id in taken:
            id = digest(id.encode(), VALUE_KEY_CHARS)
        ids[key] = id
        taken.add(id)
    return {key: id for key, id in ids.items() if key != id}
