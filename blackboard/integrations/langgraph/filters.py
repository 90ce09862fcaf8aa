"""The store's filters on values, and its patterns on namespaces."""

import operator
from collections.abc import Callable
from decimal import Decimal, InvalidOperation
from functools import partial
from typing import Any

from langgraph.store.base import MatchCondition

from blackboard import InvalidInput

Predicate = Callable[[Any], bool]

_MISSING: Any = object()
_ORDERINGS = {"$gt": operator.gt, "$gte": operator.ge, "$lt": operator.lt, "$lte": operator.le}
_OPERATORS = ("$eq", "$ne", *_ORDERINGS, "$in", "$nin", "$exists", "$and", "$or", "$not")


def compile_filter(wanted: dict[str, Any] | None) -> Predicate:
    """Checks the whole filter first, so that a mistake is an error even if no item is stored."""
    if unbound := [n for n in wanted or () if n in _OPERATORS and n not in ("$and", "$or", "$not")]:
        raise _error(f'has {unbound[0]} outside a field. Write {{"field": {{"{unbound[0]}": …}}}}')
    return _compile(wanted) if wanted else lambda value: True


def _compile(wanted: Any) -> Predicate:
    if isinstance(wanted, dict):
        tests = [_compile_entry(str(name), part) for name, part in wanted.items()]
        return lambda value: all(test(value) for test in tests) if tests else type(value) is dict
    if isinstance(wanted, list | tuple):
        parts = list(map(_compile, wanted))
        return lambda value: (
            isinstance(value, list)
            and len(value) == len(parts)
            and all(map(operator.call, parts, value))
        )
    return partial(_equals, wanted)


def _compile_entry(name: str, part: Any) -> Predicate:
    if not name.startswith("$"):
        test = _compile(part)
        return lambda value: isinstance(value, dict) and test(_field(value, name))
    if name in ("$eq", "$ne"):
        return lambda value: _equals(part, value) == (name == "$eq")
    if name in _ORDERINGS:
        if not isinstance(part, str) and _number(part) is None:
            raise _error(f"needs a number or text after {name}")
        return lambda value: _is_ordered(_ORDERINGS[name], value, part)
    if name == "$exists":
        return lambda value: (value is not _MISSING) == bool(part)
    if name == "$not":
        negated = _compile(part)
        return lambda value: not negated(value)
    if name not in _OPERATORS:
        raise _error(f"has the unknown operator {name}. Use {', '.join(_OPERATORS)}")
    if not isinstance(part, list | tuple | set):
        raise _error(f"needs a list after {name}")
    if name in ("$in", "$nin"):
        return lambda value: any(_equals(each, value) for each in part) == (name == "$in")
    tests, combine = list(map(_compile, part)), all if name == "$and" else any
    return lambda value: combine(test(value) for test in tests)


def _error(problem: str) -> InvalidInput:
    return InvalidInput(f"filter {problem}.", field="filter")


def _field(value: Any, path: str) -> Any:
    """A key that is spelled with dots comes before the path of the same spelling."""
    if isinstance(value, list):
        value = {str(at): item for at, item in enumerate(value)}
    if not isinstance(value, dict):
        return _MISSING
    if path in value:
        return value[path]
    first, dot, rest = path.partition(".")
    return _field(value.get(first), rest) if dot else _MISSING


def _equals(wanted: Any, value: Any) -> bool:
    wanted = list(wanted) if isinstance(wanted, tuple) else wanted
    return bool(wanted == (None if value is _MISSING else value))


def _number(value: Any) -> Decimal | None:
    """Exact, since a float would merge neighbouring 64-bit ids."""
    try:
        number = Decimal(int(value) if isinstance(value, int) else str(value))
    except InvalidOperation:
        return None
    return None if number.is_nan() else number


def _is_ordered(compare: Callable[[Any, Any], bool], value: Any, bound: Any) -> bool:
    if (left := _number(value)) is not None and (right := _number(bound)) is not None:
        return compare(left, right)
    # Other text, such as an ISO date, compares as text. An item without the field does not match.
    return isinstance(value, str) and isinstance(bound, str) and compare(value, bound)


def matches_namespace(labels: tuple[str, ...], condition: MatchCondition) -> bool:
    if (offset := len(labels) - len(condition.path)) < 0:
        return False
    end = labels[offset:] if condition.match_type == "suffix" else labels
    return all(wanted in ("*", label) for wanted, label in zip(condition.path, end, strict=False))
