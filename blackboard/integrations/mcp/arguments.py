"""Puts a tool's arguments, as clients and models really send them, in the form of its schema."""

import json
from contextlib import suppress
from typing import Any


def normalize(arguments: dict[str, Any], schema: dict[str, Any]) -> dict[str, Any]:
    """An argument that takes any JSON value is never converted: `"123"` stays text."""
    found = {}
    for name, value in arguments.items():
        field = schema["properties"].get(name)
        if field is None:
            found[name] = value  # Validation names it.
        elif name in schema.get("required", ()) or not _is_absent(value, field):
            found[name] = _convert(value, field)
    return found


def _is_absent(value: Any, field: dict[str, Any]) -> bool:
    """Some hosts make a model fill in every argument, and some turn each into text."""
    is_free_text = field.get("type", "string") == "string" and "enum" not in field
    return value is None or value == "" or (value in ("null", "None") and not is_free_text)


def _convert(value: Any, field: dict[str, Any]) -> Any:
    kind = field.get("type")
    if kind == "string" and type(value) is int:
        return str(value)
    if kind not in ("array", "object"):
        return value
    if isinstance(value, str):
        with suppress(ValueError, RecursionError):
            if isinstance(parsed := json.loads(value), list | dict):
                value = parsed
    if kind == "array" and (item := field.get("items", {})).get("type") == "string":
        values = [value] if isinstance(value, str) and value else value
        return [_convert(each, item) for each in values] if isinstance(values, list) else values
    return value
