"""Which policy applies to an attribute."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from hashlib import blake2b
from typing import Self

from blackboard.model.fields import MAX_SEQ
from blackboard.model.findings import Policy
from blackboard.model.patterns import literal_parts, matcher
from blackboard.model.topics.choices import choices_of

_MAX_CACHED_ATTRIBUTES = 4096


@dataclass(frozen=True, slots=True)
class Rules:
    """A policy, with what is computed from it once."""

    policy: Policy
    seq: int
    """The log entry that set it; 0 for the default."""
    choices: frozenset[str] | None
    spellings: Mapping[str, str]
    """The other spellings of the choices; see `Choices`."""
    first_vote_is_candidate: bool
    """A topic's first supporting vote always makes a candidate with its own value."""

    @classmethod
    def of(cls, policy: Policy, seq: int) -> Self:
        values, spellings = choices_of(policy.choices)
        choices = None if policy.choices is None else frozenset(values)
        special = policy.many or choices is not None or policy.tolerance is not None
        return cls(policy, seq, choices, spellings, policy.min_voices > 1 and not special)

    @classmethod
    def configured(cls, policy: Policy) -> Self:
        """A config file's policy has no log entry, so its seq is a hash above all real seqs."""
        hashed = blake2b(policy.stored_json().encode(), digest_size=7).digest()
        return cls.of(policy, MAX_SEQ + int.from_bytes(hashed))

    def allows(self, key: str) -> bool:
        return self.choices is None or key in self.choices


DEFAULT_RULES = Rules.of(Policy(), 0)


class Policies:
    """A board's policies, by pattern."""

    def __init__(self, rules: Iterable[Rules] = (), configured: Iterable[Rules] = ()) -> None:
        self._configured = {each.policy.attribute: each for each in configured}
        self._by_pattern = self._configured | {each.policy.attribute: each for each in rules}
        self.rules = lru_cache(_MAX_CACHED_ATTRIBUTES)(self._most_specific)

    def __iter__(self) -> Iterator[Policy]:
        return (self._by_pattern[pattern].policy for pattern in sorted(self._by_pattern))

    def set(self, rules: Rules) -> None:
        self._by_pattern[rules.policy.attribute] = rules
        self.rules.cache_clear()

    def remove(self, pattern: str) -> None:
        self._by_pattern.pop(pattern, None)
        self._by_pattern = self._configured | self._by_pattern
        self.rules.cache_clear()

    def _most_specific(self, attribute: str) -> Rules:
        matching = (r for pattern, r in self._by_pattern.items() if matcher(pattern)(attribute))
        return max(matching, key=_specificity, default=DEFAULT_RULES)


def _specificity(rules: Rules) -> tuple[int, int, int]:
    parts = literal_parts(rules.policy.attribute)
    return sum(map(len, parts)), -len(parts), rules.seq
