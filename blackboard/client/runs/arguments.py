"""Hashes the arguments of a step or an action, so that a replay with others is an error.

A call's hashes are one text: the hash of the function's name, then `slot=hash` for each argument.
A slot is a position, or the hash of a keyword. An argument that is not plain data has no hash.
"""

import dataclasses
import inspect
from collections import deque
from collections.abc import Callable, Mapping
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from enum import Enum
from fractions import Fraction
from functools import lru_cache, partial
from pathlib import PurePath
from typing import Any
from uuid import UUID

from pydantic import BaseModel

from blackboard.client.runs.annotations import unwrapped
from blackboard.model.errors import ReplayMismatch
from blackboard.model.events import Event
from blackboard.model.values import digest

_NOT_PLAIN = "?"


class Arguments:
    """The hashes of one call's arguments, including those that a `partial` binds."""

    def __init__(
        self,
        function: Callable[..., Any],
        args: tuple[Any, ...] = (),
        kwargs: Mapping[str, Any] | None = None,
    ) -> None:
        keywords = dict(kwargs or {})
        while isinstance(function, partial):
            args, keywords = function.args + args, {**function.keywords, **keywords}
            function = function.func
        positional, keyword_only = _parameters(function)
        self._positional, self._keywords = positional, (*keyword_only, *keywords)
        self._function = _hash_name(getattr(function, "__qualname__", type(function).__qualname__))
        self._hashes = {str(position): _hash_of(value) for position, value in enumerate(args)}
        for name, value in keywords.items():
            slot = str(positional.index(name)) if name in positional else _hash(name)
            self._hashes[slot] = _hash_of(value)
        self.hashes = " ".join([self._function, *map("=".join, self._hashes.items())])

    def require_same(self, stored: str | None, kind: str, name: str, run: str) -> None:
        """Raises `ReplayMismatch` if the stored hashes are those of other arguments."""
        if stored is None or stored == self.hashes:
            return
        function, *pairs = stored.split(" ")
        earlier = dict(pair.partition("=")[::2] for pair in pairs)
        for slot in {**self._hashes, **earlier}:
            before, now = earlier.get(slot), self._hashes.get(slot)
            # Another function may get from a closure what this one got as an argument.
            is_comparable = function == self._function or None not in (before, now)
            if is_comparable and before != now and "" not in (before, now):
                argument = self._name_of(slot)
                raise ReplayMismatch(
                    f'Run "{run}" has the {kind} "{name}" with another value for the argument '
                    f"{argument}, so it is not replayed. If this is other work, give it another "
                    "name. If the value may vary, get it from an earlier step, or from a closure.",
                    field="name",
                    argument=argument,
                )

    def _name_of(self, slot: str) -> str:
        if slot.isdigit():
            position = int(slot)
            is_named = position < len(self._positional)
            return self._positional[position] if is_named else f"#{position + 1}"
        return next((name for name in self._keywords if _hash(name) == slot), "that was left out")


def _parameters(function: Any) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Names the positional and keyword-only parameters. `inspect.signature` reads annotations."""
    is_bound = not inspect.isfunction(function)
    if is_bound and not inspect.isroutine(function):
        kind: Any = function if isinstance(function, type) else type(function)
        function = kind.__init__ if kind is function else kind.__call__
    code = getattr(unwrapped(function), "__code__", None)
    if code is None:
        return (), ()
    names, count = code.co_varnames, code.co_argcount
    return names[is_bound:count], names[count : count + code.co_kwonlyargcount]


def _hash(text: str) -> str:
    return digest(text.encode(errors="backslashreplace"), 12)


_hash_name = lru_cache(maxsize=1024)(_hash)


def _hash_of(value: Any) -> str:
    try:
        text = _canonical(value)
    except RecursionError:
        return ""
    return "" if text == _NOT_PLAIN else _hash(text)


def _canonical(value: Any) -> str:
    """Text that equal values share in every process."""
    match value:
        case Enum():
            return _canonical(value.value)
        case str():
            return f"{len(value)}'{value}"
        case None | bool():
            return repr(value)
        case int():
            return hex(value)
        case float():
            return hex(int(value)) if value.is_integer() else value.hex()
        case dict():
            items = (f"{_canonical(key)}:{_canonical(item)}" for key, item in value.items())
            return "{" + ",".join(sorted(items)) + "}"
        case list() | tuple() | deque():
            return "[" + ",".join(map(_canonical, value)) + "]"
        case set() | frozenset():
            return "<" + ",".join(sorted(map(_canonical, value))) + ">"
        case bytes() | bytearray():
            return "b" + digest(bytes(value), 24)
        case Decimal() if value.is_finite():
            return _canonical(str(value.normalize()))
        case datetime() if value.utcoffset() is not None:
            return _canonical(str(value - datetime.min.replace(tzinfo=UTC)))
        case date() | time() | timedelta() | UUID() | PurePath() | Fraction() | complex() | range():
            return _canonical(str(value))
        case Event():
            # Its other fields show the record as it is when the event is read.
            return _canonical([value.seq, value.time])
        case BaseModel():
            fields = (name for name in type(value).model_fields if name in vars(value))
            given = {name: vars(value)[name] for name in fields}
            return _canonical({**given, **(value.model_extra or {})})
        case _ if dataclasses.is_dataclass(type(value)):
            fields = (field.name for field in dataclasses.fields(value) if field.compare)
            return _canonical({name: getattr(value, name, None) for name in fields})
    return _NOT_PLAIN
