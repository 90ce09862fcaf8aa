"""Which policy applies to an attribute."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from hashlib import blake2b
from math import nextafter
from typing import NamedTuple, Self

from blackboard.model.fields import MAX_SEQ
from blackboard.model.findings import Policy
from blackboard.model.patterns import literal_parts, matches_attribute
from blackboard.model.topics.choices import choices_of
from blackboard.model.values import attribute_id, value_key
from controller.corroboration.core.matching import MAX_CHARS, Form, Matcher

_MAX_CACHED_ATTRIBUTES = 4096


@dataclass(frozen=True)
class Rules:
    """A policy, with what is computed from it once."""

    policy: Policy
    seq: int
    """The log entry that set it; 0 for the default."""
    choices: frozenset[str] | None
    spellings: Mapping[str, str]
    """The other spellings of the choices; see `Choices`."""
    counts_plainly: bool
    """Any value is allowed, as it is written, and all votes count alike however old they are."""
    abstentions: frozenset[str]
    """The keys of the policy's `abstain`."""
    is_plain: bool
    """It joins no wordings and waits for nothing, so its topics need no record."""
    may_lack_a_rule: bool
    """It says nothing about its values, which may therefore be sentences that need a rule."""

    @classmethod
    def of(cls, policy: Policy, seq: int) -> Self:
        values, spellings = choices_of(policy.choices)
        choices = None if policy.choices is None else frozenset(values)
        joins = policy.tolerance is not None or policy.match not in (None, "exact")
        waits = policy.quorum is not None or policy.within is not None
        describes_values = joins or policy.many or choices is not None
        return cls(
            policy,
            seq,
            choices,
            spellings,
            counts_plainly=not (describes_values or policy.half_life or policy.requires),
            abstentions=frozenset(map(value_key, policy.abstain)),
            is_plain=not (joins or waits or spellings or policy.abstain or policy.question),
            may_lack_a_rule=policy.match is None and not describes_values,
        )

    @classmethod
    def configured(cls, policy: Policy) -> Self:
        """A config file's policy has no log entry, so its seq is a hash above all real seqs."""
        hashed = blake2b(policy.stored_json().encode(), digest_size=7).digest()
        return cls.of(policy, MAX_SEQ + int.from_bytes(hashed))

    @classmethod
    def newest(cls, policy: Policy) -> Self:
        """For a dry run: it wins a tie with the board's own policies, as one just set would."""
        return cls.of(policy, MAX_SEQ)

    @cached_property
    def for_sets(self) -> "Rules":
        """The items of a set never compete."""
        return Rules.of(self.policy.model_copy(update={"many": True}), self.seq)

    def allows(self, key: str) -> bool:
        return self.choices is None or key in self.choices

    def matcher(self, question: str | None) -> Matcher | None:
        """The matcher of a topic with this question. None if only equal values are one."""
        policy = self.policy
        if (rule := policy.rule_for(has_question=question is not None)) == "exact":
            return None
        if question is None or (isinstance(rule, str) and rule != "answer"):
            return self._shared_matcher
        question = question[:MAX_CHARS]
        return Matcher(rule, tolerance=policy.tolerance, question=question, abstain=policy.abstain)

    def parsed_choices(self, matcher: Matcher) -> list[Form]:
        if matcher is self._shared_matcher:
            return self._shared_choices
        return self._parse_choices(matcher)

    @cached_property
    def _shared_matcher(self) -> Matcher:
        policy = self.policy
        rule = policy.rule_for(has_question=False)
        return Matcher(rule, tolerance=policy.tolerance, abstain=policy.abstain)

    @cached_property
    def _shared_choices(self) -> list[Form]:
        return self._parse_choices(self._shared_matcher)

    def _parse_choices(self, matcher: Matcher) -> list[Form]:
        values = choices_of(self.policy.choices).values
        return [matcher.parse(value, key) for key, value in values.items()]


DEFAULT_RULES = Rules.of(Policy(), 0)


class Certified(NamedTuple):
    """Audits show this precision from this threshold up."""

    precision: float
    threshold: float


class Policies:
    """A board's policies, by pattern, and the thresholds that audits have certified."""

    def __init__(self, rules: Iterable[Rules] = (), configured: Iterable[Rules] = ()) -> None:
        self._configured = {each.policy.attribute: each for each in configured}
        self._by_pattern = self._configured | {each.policy.attribute: each for each in rules}
        self._certified: dict[str, Certified] = {}
        self._derived: dict[int, Rules] = {}
        self.rules = lru_cache(_MAX_CACHED_ATTRIBUTES)(self._in_force)

    def __iter__(self) -> Iterator[Policy]:
        return (self._by_pattern[pattern].policy for pattern in sorted(self._by_pattern))

    def set(self, rules: Rules) -> None:
        self._by_pattern[rules.policy.attribute] = rules
        self.rules.cache_clear()

    def remove(self, pattern: str) -> None:
        self._by_pattern.pop(pattern, None)
        self._by_pattern = self._configured | self._by_pattern
        self.rules.cache_clear()

    def differs_only_in_threshold(self, policy: Policy) -> bool:
        """Whether setting it would change no attribute's policy but in when it promotes."""
        pattern = policy.attribute
        is_plain = len(literal_parts(pattern)) == 1
        if not (is_plain or pattern in self._by_pattern or not self._by_pattern):
            return False
        old = (self._by_pattern.get(pattern) or self._most_specific(pattern)).policy
        ignored = {"attribute", "threshold", "precision"}
        return old.model_dump(exclude=ignored) == policy.model_dump(exclude=ignored)

    @property
    def uses_audits(self) -> bool:
        return bool(self._certified) or any(policy.precision for policy in self)

    def certify(self, attribute: str, found: Certified | None) -> bool:
        """Takes the result for the attribute with this id. True if it is a change."""
        if found == self._certified.get(attribute):
            return False
        if found is None:
            del self._certified[attribute]
        else:
            self._certified[attribute] = found
        self.rules.cache_clear()
        return True

    def take_derived(self) -> list[Rules]:
        """The rules with a certified threshold that were made since the last call."""
        derived, self._derived = self._derived, {}
        return list(derived.values())

    def _in_force(self, attribute: str) -> Rules:
        rules = self._most_specific(attribute)
        if (precision := rules.policy.precision) is None:
            return rules
        found = self._certified.get(attribute_id(attribute))
        if found is None or found.precision < precision:
            return rules
        # A threshold of 1 stands for none.
        threshold = min(found.threshold, nextafter(1, 0))
        derived = Rules.configured(rules.policy.model_copy(update={"threshold": threshold}))
        return self._derived.setdefault(derived.seq, derived)

    def _most_specific(self, attribute: str) -> Rules:
        matching = (
            r for pattern, r in self._by_pattern.items() if matches_attribute(pattern, attribute)
        )
        return max(matching, key=partial(_specificity, attribute), default=DEFAULT_RULES)


def _specificity(attribute: str, rules: Rules) -> tuple[bool, bool, int, int, int]:
    parts = literal_parts(rules.policy.attribute)
    return parts == [attribute], len(parts) == 1, sum(map(len, parts)), -len(parts), rules.seq
