"""The store's filters on values, and its patterns on namespaces."""

import operator
from typing import Any

from langgraph.store.base import MatchCondition

from blackboard import InvalidInput

_EQUALITIES = {"$eq": operator.eq, "$ne": operator.ne}
_ORDERS = {"$gt": operator.gt, "$gte": operator.ge, "$lt": operator.lt, "$lte": operator.le}


def passes(value: dict[str, Any], wanted: dict[str, Any] | None) -> bool:
    return all(_fits(value.get(field), part) for field, part in (wanted or {}).items())


def _fits(value: Any, wanted: Any) -> bool:
    if isinstance(wanted, dict):
        if any(field.startswith("$") for field in wanted):
            return all(_compares(value, name, other) for name, other in wanted.items())
        return isinstance(value, dict) and passes(value, wanted)
    if isinstance(wanted, list | tuple):
        is_as_long = isinstance(value, list) and len(value) == len(wanted)
        return is_as_long and all(map(_fits, value, wanted))
    return bool(value == wanted)


def _compares(value: Any, name: str, other: Any) -> bool:
    if name in _EQUALITIES:
        return bool(_EQUALITIES[name](value, other))
    if name not in _ORDERS:
        known = ", ".join([*_EQUALITIES, *_ORDERS])
        raise InvalidInput(f"filter has the unknown operator {name}. Use {known}.", field="filter")
    try:
        return bool(_ORDERS[name](float(value), float(other)))
    except (TypeError, ValueError, OverflowError):
        # Texts, such as ISO dates, are ordered as text. An item without the field does not pass.
        return isinstance(value, str) and isinstance(other, str) and _ORDERS[name](value, other)


def matches(labels: tuple[str, ...], condition: MatchCondition) -> bool:
    if (spare := len(labels) - len(condition.path)) < 0:
        return False
    end = labels[spare:] if condition.match_type == "suffix" else labels
    return all(wanted in ("*", label) for wanted, label in zip(condition.path, end, strict=False))
