"""Reads a function's return annotation."""

import collections.abc
import inspect
import sys
import typing
from contextlib import suppress
from functools import lru_cache, partial
from types import SimpleNamespace
from typing import Any

from pydantic import PydanticUndefinedAnnotation, PydanticUserError, TypeAdapter


def unwrapped(function: Any) -> Any:
    """`inspect.unwrap`, which is slow even if there is nothing to do."""
    return inspect.unwrap(function) if hasattr(function, "__wrapped__") else function


def return_annotation(function: Any) -> Any:
    """`Any` if there is none, or if it cannot be resolved."""
    while isinstance(function, partial):
        function = function.func
    if isinstance(function, type):
        return function
    is_routine = inspect.isfunction(function) or inspect.isroutine(function)
    function = unwrapped(function if is_routine else type(function).__call__)
    annotation = _annotations(function).get("return", Any)
    if annotation is Any or type(annotation) is type:
        return annotation
    if not isinstance(annotation, type):
        # The other annotations may name what exists only for a type checker.
        return_only = SimpleNamespace(__annotations__={"return": annotation})
        try:
            names = {**function.__globals__, **closure_classes(function)}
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


def closure_classes(function: Any) -> dict[str, Any]:
    """The classes that a function has from the functions around it, by name."""
    if not inspect.isfunction(function := getattr(function, "__func__", function)):
        return {}
    cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
    return {name: cell.cell_contents for name, cell in cells if _holds_a_class(cell)}


def _holds_a_class(cell: Any) -> bool:
    try:
        return isinstance(cell.cell_contents, type)
    except ValueError:
        return False


def adapter_for(annotation: Any) -> TypeAdapter[Any] | None:
    """None if pydantic cannot check values against the annotation."""
    try:
        return _adapter(annotation)
    except TypeError:
        # It cannot be hashed.
        return _adapter.__wrapped__(annotation)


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
