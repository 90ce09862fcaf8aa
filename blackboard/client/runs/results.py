"""Stores a function's result so that it comes back with the same type and value."""

import dataclasses
import inspect
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from typing import Any

from pydantic import BaseModel, ValidationError
from pydantic_core import to_json

from blackboard.client.runs.annotations import adapter_for, return_annotation
from blackboard.client.runs.encoding.classes import ClassFinder, Unsupported
from blackboard.client.runs.encoding.decoder import decode
from blackboard.client.runs.encoding.encoder import PLAIN, Encoded, encode, is_plain
from blackboard.model.errors import InvalidInput
from blackboard.model.fields import ReplayedValue
from blackboard.model.operations.base import Input

_MAX_TYPE_CHARS = 100


class _JsonResult(Input):
    result: ReplayedValue


def to_json_value(result: Any) -> Any:
    """Converts a result to JSON types. Raises `InvalidInput`."""
    return _JsonResult.parse({"result": result}).result


class ResultCodec:
    """Encodes and decodes one function's results. Its methods raise `InvalidInput`."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._annotation = return_annotation(function)
        self._adapter = adapter_for(self._annotation)
        self._function = function

    @cached_property
    def _classes(self) -> ClassFinder:
        return ClassFinder(self._function, self._annotation)

    @property
    def type_name(self) -> str:
        return inspect.formatannotation(self._annotation)

    @property
    def declared_type(self) -> str | None:
        """A short form of `type_name`, if results are checked against it."""
        return self.type_name[:_MAX_TYPE_CHARS] if self._adapter and self.has_result else None

    @property
    def has_result(self) -> bool:
        return self._annotation is not type(None)

    def encode(self, result: Any) -> Encoded:
        """Does not check the annotation: `decode` does."""
        if is_plain(result):
            return Encoded(result, PLAIN)
        if isinstance(result, Iterator) and not hasattr(result, "read"):
            result = list(result)
        try:
            return encode(result, self._classes)
        except Unsupported as error:
            if (encoded := self._encode_by_annotation(result)) is None:
                raise _result_error(error) from None
            return encoded

    def _encode_by_annotation(self, result: Any) -> Encoded | None:
        """For a type that only pydantic can write. None unless it reads back the same."""
        if self._adapter is not None:
            # A model's own validators may raise anything.
            with suppress(Exception):
                dumped = self._adapter.dump_python(
                    result, mode="json", by_alias=True, round_trip=True, warnings="error"
                )
                encoded = Encoded(to_json_value(dumped))
                return encoded if _is_same(result, self.decode(encoded)) else None
        return None

    def rebuild(self, encoded: Encoded) -> Any:
        """Returns the value as it was encoded, whatever the annotation."""
        if encoded.types in (None, PLAIN):
            return encoded.result
        try:
            return decode(encoded, self._classes)
        except Unsupported as error:
            raise _result_error(error) from None

    def decode(self, encoded: Encoded) -> Any:
        """Checks the value against the annotation, which parses plain JSON into what it names."""
        value = self.rebuild(encoded)
        if self._adapter is None:
            return value
        try:
            if encoded.types is None:
                return self._adapter.validate_json(to_json(value), by_alias=True, by_name=True)
            parsed = self._adapter.validate_python(value)
            if encoded.types != PLAIN:
                return value
            if not is_plain(parsed) and not isinstance(parsed, Iterator):
                return parsed
            if parsed != value:
                # "5" is no `int`, but a `TypedDict` may have more keys than it lists.
                self._adapter.validate_python(value, strict=True)
        except (ValueError, TypeError) as error:
            cause = error.errors()[0]["msg"] if isinstance(error, ValidationError) else error
            raise self._mismatch_error(cause) from None
        return value

    def _mismatch_error(self, cause: object) -> InvalidInput:
        return InvalidInput(
            f"The result does not fit its function's return annotation, "
            f"{self.type_name}: {cause}. Fix one of the two.",
            field="result",
        )


def _result_error(error: Unsupported) -> InvalidInput:
    return InvalidInput(f"The result {error}.", field="result")


def _is_same(first: Any, second: Any) -> bool:
    """Whether two values are equal, and have the same types throughout."""
    if type(first) is not type(second) or first != second:
        return False
    return all(map(_is_same, _parts(first), _parts(second)))


def _parts(value: Any) -> list[Any]:
    if isinstance(value, BaseModel):
        return [part for _, part in value]
    if dataclasses.is_dataclass(value):
        return [getattr(value, field.name, None) for field in dataclasses.fields(value)]
    if isinstance(value, Mapping):
        return [*value, *value.values()]
    if isinstance(value, set | frozenset):
        return sorted(value, key=repr)
    return list(value) if isinstance(value, list | tuple) else []
