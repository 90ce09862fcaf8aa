"""Finds triggers that are valid but can never fire."""

from collections.abc import Iterator
from functools import lru_cache

from blackboard.model.events import types_matching
from blackboard.model.patterns import literal_parts, matches
from blackboard.model.rights import SHARED, Rights
from blackboard.model.triggers import Condition, Trigger


def trigger_warnings(trigger: Trigger, rights: Rights) -> Iterator[str]:
    """Yields a sentence for each condition that no event can meet, for an agent's rights."""
    for condition in trigger.conditions:
        if cause := _why_never_met(condition, rights):
            yield f'The trigger of "{trigger.handler}" on {condition.type} can never fire: {cause}.'


@lru_cache(maxsize=256)
def _families(pattern: str) -> frozenset[str]:
    return frozenset(type.partition(".")[0] for type in types_matching(pattern))


def _why_never_met(condition: Condition, rights: Rights) -> str | None:
    families, namespace = _families(condition.type), condition.namespace
    if families <= {"finding", "conflict"} and not matches(condition.source, None):
        return "these events come from many voices, and have no source. Remove source="
    if families == {"finding"} and not matches(namespace, SHARED):
        return f'a finding is always in the namespace "{SHARED}". Remove namespace='
    if families == {"conflict"} and not matches(namespace, None):
        return "a conflict has no namespace. Remove namespace="
    if families == {"observation"} and namespace == SHARED:
        return f'nobody observes in "{SHARED}". Listen for finding.promoted'
    if families <= {"conflict"} and condition.min_confidence:
        return "a conflict has no confidence. Remove min_confidence="
    if namespace and len(parts := literal_parts(namespace)) == 1 and not rights.may_read(parts[0]):
        return "its token may not read that private namespace. Create one with --read for it"
    return None
