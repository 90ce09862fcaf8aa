"""Checks values against JSON Schemas.

A schema can make a check take exponential time, so the gateway runs these in another process.
"""

import signal
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from typing import Any, NamedTuple, TypeVar

import jsonschema_rs
from pydantic_core import SchemaValidator, core_schema, from_json

T = TypeVar("T")
_Kind = jsonschema_rs.ValidationErrorKind

MAX_CPU_SECONDS = 1.0
_MAX_MESSAGE_CHARS = 300
_SIMPLEST_VALUES: tuple[Any, ...] = (None, True, 0, "", [], {})

# Python writes times without a zone, and fractions of seconds, which RFC 3339 does not allow.
_FORMATS: dict[str, Callable[..., bool]] = {
    name: SchemaValidator(schema).isinstance_python
    for name, schema in {
        "time": core_schema.time_schema(),
        "duration": core_schema.timedelta_schema(),
    }.items()
}
_is_datetime = SchemaValidator(core_schema.datetime_schema()).isinstance_python
_FORMATS["date-time"] = lambda text: ":" in text and _is_datetime(text)


class SchemaCheck(NamedTuple):
    schema: bytes
    """As JSON."""
    attribute: str
    """The attribute whose policy has the schema."""
    value: Any
    position: int = 0
    """Of the value in its request."""
    is_set: bool = False
    field: str | None = None
    """If given, the value is this one field of the object that the schema describes."""


class Fault(NamedTuple):
    position: int
    path: str
    """Where in the value it is, such as `.lines[2].price`. Empty for the value itself."""
    problem: str


def with_cpu_limit(function: Callable[[Any], T], argument: Any) -> T:
    """Calls it in a worker process, which the system ends if the call takes too long."""
    signal.setitimer(signal.ITIMER_PROF, MAX_CPU_SECONDS)
    try:
        return function(argument)
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)


@lru_cache(maxsize=64)
def _compiled(text: bytes) -> tuple[jsonschema_rs.Validator, bool]:
    """The validator, and whether the schema describes a list."""
    schema = from_json(text)
    validator = jsonschema_rs.validator_for(
        schema, offline=True, validate_formats=True, formats=_FORMATS, mask="it"
    )
    return validator, schema.get("type") == "array"


def schema_problem(schema: bytes) -> str | None:
    """Says why a schema cannot be used, in words that follow its name."""
    try:
        validator, _ = _compiled(schema)
    except jsonschema_rs.ValidationError as error:
        if isinstance(error.kind, _Kind.Referencing):
            return f"refers to what it does not hold, and nothing is fetched: {_message(error)}"
        where = _path(error.instance_path).removeprefix(".")
        return f"is not a valid JSON Schema{where and ' at ' + where}: {_message(error)}"
    except (ValueError, jsonschema_rs.ReferencingError) as error:
        return f"is not a valid JSON Schema: {str(error)[:_MAX_MESSAGE_CHARS]}"
    # A schema that is too slow for any value then meets the time limit here, and is not stored.
    for value in _SIMPLEST_VALUES:
        next(validator.iter_errors(value), None)
    return None


def faults(checks: Iterable[SchemaCheck]) -> list[Fault]:
    """The first fault that each check finds."""
    return [fault for check in checks if (fault := next(_faults(check), None))]


def _faults(check: SchemaCheck) -> Iterator[Fault]:
    validator, describes_list = _compiled(check.schema)
    parts = [("", check.value if check.field is None else {check.field: check.value})]
    # A set's schema may describe one item, or the whole list.
    if check.is_set and not (describes_list and validator.is_valid(check.value)):
        has_lists = any(isinstance(item, list) for item in check.value)
        if has_lists or not describes_list:
            parts = [(f"[{index}]", item) for index, item in enumerate(check.value)]
    for prefix, value in parts:
        for error in () if validator.is_valid(value) else validator.iter_errors(value):
            steps = (error := _innermost(error)).instance_path
            if check.field is not None and not steps:
                continue  # It concerns the object's other fields.
            if isinstance(error.kind, _Kind.Required):
                steps = [*steps, error.kind.property]
            problem = f'does not fit the schema of "{check.attribute}": {_message(error)}'
            yield Fault(check.position, prefix + _path(steps[check.field is not None :]), problem)


def _innermost(error: jsonschema_rs.ValidationError) -> jsonschema_rs.ValidationError:
    """For a union, such as an optional object: the fault in the branch that got furthest."""
    if not isinstance(error.kind, _Kind.AnyOf | _Kind.OneOfNotValid):
        return error
    branches = [_innermost(errors[0]) for errors in error.kind.context if errors]
    return max(
        branches,
        key=lambda each: (len(each.instance_path), not isinstance(each.kind, _Kind.Type)),
        default=error,
    )


def _path(steps: Iterable[str | int]) -> str:
    return "".join(f"[{step}]" if isinstance(step, int) else f".{step[:80]}" for step in steps)


def _message(error: jsonschema_rs.ValidationError) -> str:
    return error.message[:_MAX_MESSAGE_CHARS].rstrip(".")
