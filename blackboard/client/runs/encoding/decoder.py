"""Rebuilds a value from JSON and the types of its parts.

Whoever may write to a run chooses the class names. So an object is allocated and given its state
directly, without its class's `__new__`, `__init__`, validators or setters.
"""

import copy
import dataclasses
import inspect
import itertools
import json
from collections import OrderedDict, defaultdict, deque
from collections.abc import Callable
from datetime import datetime, time
from enum import Enum, Flag
from types import MemberDescriptorType
from typing import Any, TypeVar
from zoneinfo import ZoneInfo

from pydantic import BaseModel, RootModel
from pydantic_core import PydanticUndefined

from blackboard.client.runs.encoding.classes import (
    BUILTIN_BASES,
    FACTORIES,
    ClassFinder,
    Unsupported,
)
from blackboard.client.runs.encoding.encoder import PLAIN, Encoded
from blackboard.client.runs.encoding.scalars import SCALARS
from blackboard.model.fields import SECRET_TYPES

T = TypeVar("T")

_WRAPPERS: dict[str, Callable[..., Any]] = {
    "pairs": dict,
    "tuple": tuple,
    "set": set,
    "frozenset": frozenset,
    "deque": deque,
    "range": lambda bounds: range(*bounds),
    "OrderedDict": OrderedDict,
    "defaultdict": lambda items, factory: defaultdict(factory and FACTORIES[factory], items),
}
_NO_DEFAULT = (dataclasses.MISSING, PydanticUndefined)


def decode(encoded: Encoded, classes: ClassFinder) -> Any:
    """Raises `Unsupported`."""
    try:
        nodes = json.loads(encoded.types or PLAIN)
        return _Decoder(nodes, encoded.hidden or [], classes).decode(encoded.result, len(nodes))
    except (
        ArithmeticError, AttributeError, LookupError, RecursionError, TypeError, ValueError
    ) as error:  # fmt: skip
        raise Unsupported(f"cannot be rebuilt: {type(error).__name__}: {error}") from None


class _Decoder:
    def __init__(self, nodes: list[list[Any]], hidden: list[Any], classes: ClassFinder) -> None:
        self._nodes = nodes
        self._hidden = deque(hidden)
        self._classes = classes

    def decode(self, stored: Any, node: int) -> Any:
        if not node:
            return stored
        match self._nodes[node - 1]:
            case ["list", *nodes]:
                return list(map(self.decode, stored, itertools.cycle(nodes)))
            case ["dict", *nodes]:
                values = map(self.decode, stored.values(), itertools.cycle(nodes))
                return dict(zip(stored, values, strict=True))
            case [kind] if kind in SCALARS:
                return SCALARS[kind].read(stored)
            case ["datetime" | "time" as kind, zone, fold]:
                moment = (datetime if kind == "datetime" else time).fromisoformat(stored)
                return moment.replace(tzinfo=ZoneInfo(zone) if zone else moment.tzinfo, fold=fold)
            case [kind, inner, *details] if kind in _WRAPPERS:
                return _WRAPPERS[kind](self.decode(stored, inner), *details)
            case ["numpy", inner, dtype, shape]:
                return _numpy(self.decode(stored, inner), dtype, shape)
            case ["enum", inner, name]:
                return _member(self._find(name, Enum), self.decode(stored, inner))
            case ["secret", name, state]:
                return _with_state(
                    object.__new__(self._find(name, SECRET_TYPES)), self._state(state)
                )
            case ["subclass", inner, name, state]:
                instance = _subclass(self._find(name, BUILTIN_BASES), self.decode(stored, inner))
                return _with_state(instance, self._state(state))
            case ["dataclass", inner, name, state]:
                return self._dataclass(name, self.decode(stored, inner), self._state(state))
            case ["model", inner, name, state, extras, unset]:
                shown = self.decode(stored, inner)
                return self._model(name, shown, self._state(state), extras, unset)
        raise Unsupported("has a type that this version of Blackboard does not know. Upgrade it")

    def _find(self, name: str, base: Any) -> Any:
        if not issubclass(cls := self._classes.find(name), base):
            raise Unsupported(f"holds a {cls.__name__}, which is now another kind of class")
        return cls

    def _state(self, node: int | None) -> dict[str, Any]:
        return {} if node is None else dict(self.decode(self._hidden.popleft(), node))

    def _dataclass(self, name: str, values: dict[str, Any], state: dict[str, Any]) -> Any:
        cls = self._classes.find(name)
        for field in dataclasses.fields(cls):
            if field.name in values:
                state[field.name] = values[field.name]
            elif field.init:
                state[field.name] = self._default(cls, field.name, field)
        return _with_state(object.__new__(cls), state)

    def _model(
        self, name: str, shown: Any, state: dict[str, Any], extras: int, unset: list[int]
    ) -> BaseModel:
        cls: type[BaseModel] = self._find(name, BaseModel)
        if issubclass(cls, RootModel):
            shown = {"root": shown}
        names, fields = list(shown), cls.model_fields
        given = {*names, *(state.keys() & fields.keys())} - {names[n] for n in unset}
        private = state.pop("__pydantic_private__", {} if cls.__private_attributes__ else None)
        values = {**dict(itertools.islice(shown.items(), len(names) - extras)), **state}
        extra = {key: shown[key] for key in names[len(names) - extras :]}
        attributes = {}
        for key, field in fields.items():
            if key in values:
                attributes[key] = values[key]
            else:
                attributes[key] = extra.pop(key) if key in extra else self._default(cls, key, field)
        model = object.__new__(cls)
        object.__setattr__(model, "__dict__", attributes | state)
        object.__setattr__(model, "__pydantic_fields_set__", given & {*fields, *extra})
        if not issubclass(cls, RootModel) or private is not None:
            has_extra = extra or cls.model_config.get("extra") == "allow"
            object.__setattr__(model, "__pydantic_extra__", extra if has_extra else None)
            object.__setattr__(model, "__pydantic_private__", private)
        return model

    def _default(self, cls: type, name: str, field: Any) -> Any:
        """The value of a field that the class has gained since the result was stored."""
        if not any(field.default is marker for marker in _NO_DEFAULT):
            return copy.deepcopy(field.default)
        factory = field.default_factory
        if factory in FACTORIES.values() or (callable(factory) and self._classes.is_declared(cls)):
            return factory()
        raise Unsupported(
            f"holds a {cls.__name__} without its field {name}. Give that field a default value"
        )


def _numpy(items: Any, dtype: str, shape: list[int] | None) -> Any:
    # Imported here, since it would double the time that a client takes to start.
    import numpy

    if dtype in ("S", "U"):
        return numpy.dtype(dtype).type(items)
    array = numpy.array(items, dtype)
    return array[()] if shape is None else array.reshape(shape)


def _member(cls: type[Enum], value: Any) -> Enum:
    for member in cls.__members__.values():
        if member._value_ == value:
            return member
    if issubclass(cls, Flag):
        combined: Flag = vars(Flag)["_missing_"].__func__(cls, value)
        return combined
    raise Unsupported(f"holds the value {value!r}, which is no member of {cls.__name__}")


def _subclass(cls: type, value: Any) -> Any:
    base: Any = type(value)
    if base not in BUILTIN_BASES:
        raise TypeError(f"{cls.__name__} is not a {base.__name__}")
    instance = base.__new__(cls, value)
    if base in (list, dict, set):
        base.__init__(instance, value)
    return instance


def _with_state(instance: T, state: dict[str, Any]) -> T:
    for name, value in state.items():
        if isinstance(
            slot := inspect.getattr_static(type(instance), name, None), MemberDescriptorType
        ):
            slot.__set__(instance, value)
        else:
            object.__getattribute__(instance, "__dict__")[name] = value
    return instance
