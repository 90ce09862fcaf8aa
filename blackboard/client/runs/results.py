"""Converts a function's result to JSON and back, by its return annotation."""

import collections.abc
import inspect
import sys
import typing
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache, partial
from types import SimpleNamespace
from typing import Any

from pydantic import PydanticUndefinedAnnotation, PydanticUserError, TypeAdapter, ValidationError
from pydantic_core import to_json

from blackboard.model.errors import InvalidInput
from blackboard.model.fields import Value
from blackboard.model.operations.base import Input


class _JsonResult(Input):
    result: Value


def to_json_value(result: Any) -> Any:
    """Converts a result to JSON types. Raises `InvalidInput`."""
    return _JsonResult.parse({"result": result}).result


class ResultCodec:
    """Encodes and decodes one function's results. With no usable annotation, as plain JSON."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._annotation = _return_annotation(function)
        try:
            self._adapter = _adapter(self._annotation)
        except TypeError:
            self._adapter = _adapter.__wrapped__(self._annotation)

    @property
    def type_name(self) -> str:
        return inspect.formatannotation(self._annotation)

    @property
    def has_result(self) -> bool:
        return self._annotation is not type(None)

    def encode(self, result: Any) -> Any:
        """Raises `InvalidInput` for a result that could not be read back."""
        if self._adapter is None:
            return to_json_value(result)
        try:
            typed = self._adapter.validate_python(result)
            dumped = self._adapter.dump_python(typed, mode="json", by_alias=True, round_trip=True)
        except (ValueError, TypeError) as error:
            raise self._mismatch_error(error) from None
        return to_json_value(dumped)

    def decode(self, stored: Any) -> Any:
        if self._adapter is None:
            return stored
        try:
            return self._adapter.validate_json(to_json(stored), by_alias=True, by_name=True)
        except ValidationError as error:
            raise self._mismatch_error(error) from None

    def _mismatch_error(self, error: Exception) -> InvalidInput:
        cause = error.errors()[0]["msg"] if isinstance(error, ValidationError) else error
        return InvalidInput(
            f"The result does not fit its function's return annotation, "
            f"{self.type_name}: {cause}. Fix one of the two.",
            field="result",
        )


def _return_annotation(function: Any) -> Any:
    while isinstance(function, partial):
        function = function.func
    if isinstance(function, type):
        return function
    function = inspect.unwrap(function if inspect.isroutine(function) else type(function).__call__)
    annotation = _annotations(function).get("return", Any)
    if annotation is not Any and not isinstance(annotation, type):
        # The other annotations may name what exists only for a type checker.
        return_only = SimpleNamespace(__annotations__={"return": annotation})
        try:
            names = {**function.__globals__, **_closure_classes(function)}
            annotation = typing.get_type_hints(return_only, names, include_extras=True)["return"]
        except (NameError, AttributeError, TypeError, ValueError):
            return Any
    if typing.get_origin(annotation) in (collections.abc.Awaitable, collections.abc.Coroutine):
        return (typing.get_args(annotation) or (Any,))[-1]
    return annotation


def _annotations(function: Any) -> dict[str, Any]:
    """From Python 3.14, `__annotations__` raises if any of them names what is not defined."""
    if sys.version_info >= (3, 14):
        import annotationlib

        with suppress(Exception):
            return annotationlib.get_annotations(function, format=annotationlib.Format.FORWARDREF)
        return {}
    return getattr(function, "__annotations__", {})


def _closure_classes(function: Any) -> dict[str, Any]:
    cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
    return {name: cell.cell_contents for name, cell in cells if _holds_a_class(cell)}


def _holds_a_class(cell: Any) -> bool:
    try:
        return isinstance(cell.cell_contents, type)
    except ValueError:
        return False


@lru_cache(maxsize=256, typed=True)
def _adapter(annotation: Any) -> TypeAdapter[Any] | None:
    if annotation is Any:
        return None
    try:
        adapter = TypeAdapter(annotation)
        adapter.rebuild()
    except (PydanticUserError, PydanticUndefinedAnnotation):
        return None
    return adapter
