"""The store's filters on values, and its patterns on namespaces."""

import operator
from typing import Any

from langgraph.store.base import MatchCondition

from blackboard import InvalidInput

_EQUALITIES = {"$eq": operator.eq, "$ne": operator.ne}
_ORDERINGS = {"$gt": operator.gt, "$gte": operator.ge, "$lt": operator.lt, "$lte": operator.le}


def matches_filter(value: dict[str, Any], wanted: dict[str, Any] | None) -> bool:
    return all(_matches_value(value.get(field), part) for field, part in (wanted or {}).items())


def _matches_value(value: Any, wanted: Any) -> bool:
    if isinstance(wanted, dict):
        if any(field.startswith("$") for field in wanted):
            return all(_compare(value, name, other) for name, other in wanted.items())
        return isinstance(value, dict) and matches_filter(value, wanted)
    if isinstance(wanted, list | tuple):
        same_length = isinstance(value, list) and len(value) == len(wanted)
        return same_length and all(map(_matches_value, value, wanted))
    return bool(value == wanted)


def _compare(value: Any, name: str, other: Any) -> bool:
    if name in _EQUALITIES:
        return bool(_EQUALITIES[name](value, other))
    if name not in _ORDERINGS:
        known = ", ".join([*_EQUALITIES, *_ORDERINGS])
        raise InvalidInput(f"filter has the unknown operator {name}. Use {known}.", field="filter")
    try:
        return bool(_ORDERINGS[name](float(value), float(other)))
    except (TypeError, ValueError, OverflowError):
        # Strings, such as ISO dates, compare as strings. An item without the field does not match.
        return isinstance(value, str) and isinstance(other, str) and _ORDERINGS[name](value, other)


def matches_namespace(labels: tuple[str, ...], condition: MatchCondition) -> bool:
    if (offset := len(labels) - len(condition.path)) < 0:
        return False
    end = labels[offset:] if condition.match_type == "suffix" else labels
    return all(wanted in ("*", label) for wanted, label in zip(condition.path, end, strict=False))
