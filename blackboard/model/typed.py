"""Converts between users' Python types and JSON, with pydantic."""

from functools import lru_cache
from typing import Any

from pydantic import PydanticUserError, TypeAdapter, ValidationError
from pydantic_core import to_json

from blackboard.model.errors import InvalidInput
from blackboard.model.fields import field_error


@lru_cache(maxsize=256)
def _adapter(annotation: Any) -> TypeAdapter[Any]:
    return TypeAdapter(annotation)


def to_json_schema(given: Any) -> Any:
    """A validator that turns a type into its JSON Schema, and leaves JSON as it is."""
    if given is None or isinstance(given, dict | list | str | int | float):
        return given
    try:
        return TypeAdapter(given).json_schema()
    except PydanticUserError:
        raise field_error("must be a JSON Schema object, or a type that pydantic knows") from None


def converted(value: Any, as_: Any, what: str, *, or_incomplete: bool = False) -> Any:
    """Returns a JSON value as that type, or raises `InvalidInput`.

    With `or_incomplete`, an object whose only fault is to lack fields gives None.
    """
    try:
        # From JSON, so that a strict model also takes a date as text.
        typed = _adapter(as_).validate_json(to_json(value))
    except (PydanticUserError, TypeError):
        raise InvalidInput("as_ must be a type that pydantic knows.", field="as_") from None
    except ValidationError as error:
        faults = [
            fault
            for fault in error.errors(include_url=False, include_input=False)
            if not (or_incomplete and fault["type"] == "missing" and len(fault["loc"]) == 1)
        ]
        if not faults:
            return None
        field = ".".join(map(str, faults[0]["loc"]))
        raise InvalidInput(
            f"{what} does not fit {getattr(as_, '__name__', as_)}: "
            f"{field and field + ': '}{faults[0]['msg']}. Read it without as_, and give the "
            "policy a schema to keep such values out.",
            field=field or "as_",
        ) from None
    return typed
