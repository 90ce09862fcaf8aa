"""Takes a value apart, into JSON and the types of its parts."""

import dataclasses
import json
import math
from collections import OrderedDict, defaultdict, deque
from collections.abc import Iterable
from datetime import datetime, time
from enum import Enum
from functools import cached_property
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

from pydantic import BaseModel, RootModel

from blackboard.client.runs.encoding.classes import (
    BUILTIN_BASES,
    FACTORIES,
    ClassFinder,
    Unsupported,
)
from blackboard.client.runs.encoding.scalars import SCALARS
from blackboard.model.fields import SECRET_TYPES
from blackboard.model.limits import MAX_NESTING

PLAIN = "[]"
"""The `types` of a value that is JSON already."""

_JSON_SCALARS = frozenset({str, int, bool, type(None)})
_TEXT = frozenset({str})
_STARS = "**********"

_Part = tuple[Any, int]
"""A part's JSON, and the number of its node."""


class Encoded(NamedTuple):
    result: Any
    types: str | None = None
    """None for JSON that only a return annotation explains."""
    hidden: list[Any] | None = None


def is_plain(value: Any, max_depth: int = MAX_NESTING) -> bool:
    """Whether the value is JSON already. Most results are, and this is faster than `encode`."""
    if (cls := type(value)) is dict:
        if not _TEXT.issuperset(map(type, value)):
            return False
        value = value.values()
    elif cls is not list:
        return cls in _JSON_SCALARS or (cls is float and math.isfinite(value))
    if _JSON_SCALARS.issuperset(map(type, value)):
        return True
    return max_depth > 0 and all(is_plain(item, max_depth - 1) for item in value)


def encode(value: Any, classes: ClassFinder) -> Encoded:
    """Raises `Unsupported`."""
    encoder = _Encoder(classes)
    try:
        result, node = encoder.encode(value)
    except RecursionError:
        raise Unsupported("contains itself, or is nested too deeply") from None
    if not node:
        return Encoded(result, PLAIN)
    return Encoded(
        result, json.dumps([*encoder.nodes], separators=(",", ":")), encoder.hidden or None
    )


class _Encoder:
    def __init__(self, classes: ClassFinder) -> None:
        self._classes = classes
        self.nodes: dict[tuple[Any, ...], int] = {}
        self.hidden: list[Any] = []

    def _node(self, *node: Any) -> int:
        return self.nodes.setdefault(node, len(self.nodes) + 1)

    def _wrap(self, kind: str, inner: Any, *details: Any) -> _Part:
        """Encodes a value as the simpler value that it is built from."""
        result, node = self.encode(inner)
        return result, self._node(kind, node, *details)

    def encode(self, value: Any) -> _Part:
        cls = type(value)
        if cls in _JSON_SCALARS or (cls is float and math.isfinite(value)):
            return value, 0
        if cls is list:
            return self._items("list", value)
        if cls is dict:
            if all(type(key) is str for key in value):
                results, node = self._items("dict", value.values())
                return dict(zip(value, results, strict=True)), node
            return self._wrap("pairs", list(map(list, value.items())))
        if (scalar := SCALARS.get(cls.__name__)) and scalar.type is cls:
            return scalar.write(value), self._node(cls.__name__)
        return self._standard(value, cls) or self._numpy(value, cls) or self._object(value, cls)

    def _items(self, kind: str, items: Iterable[Any]) -> _Part:
        parts = [self.encode(item) for item in items]
        nodes = [node for _, node in parts]
        results = [result for result, _ in parts]
        if not any(nodes):
            return results, 0
        return results, self._node(kind, *(nodes[:1] if len(set(nodes)) == 1 else nodes))

    def _standard(self, value: Any, cls: type) -> _Part | None:
        if cls is tuple:
            return self._wrap("tuple", list(value))
        if cls in (set, frozenset):
            return self._wrap(cls.__name__, _in_order(value))
        if cls is deque:
            return self._wrap("deque", list(value), value.maxlen)
        if cls is range:
            return self._wrap("range", [value.start, value.stop, value.step])
        if cls is OrderedDict:
            return self._wrap("OrderedDict", dict(value))
        if cls is defaultdict and value.default_factory in (None, *FACTORIES.values()):
            factory = value.default_factory and value.default_factory.__name__
            return self._wrap("defaultdict", dict(value), factory)
        if cls in (datetime, time):
            zone = value.tzinfo.key if isinstance(value.tzinfo, ZoneInfo) else None
            return value.isoformat(), self._node(cls.__name__, zone, value.fold)
        return None

    def _numpy(self, value: Any, cls: type) -> _Part | None:
        if cls.__module__ != "numpy" or not hasattr(value, "shape"):
            return None
        dtype, is_array = value.dtype, cls.__name__ == "ndarray"
        if dtype.kind not in "biufcmMSU" or dtype.char in "gG":
            raise Unsupported(f"holds numpy's {dtype}, which cannot be stored. Convert it first")
        items = value.astype("int64") if dtype.kind in "mM" else value
        if not is_array and dtype.kind in "SU":
            # `tolist` would drop trailing zeros.
            return self._wrap("numpy", value[:], dtype.kind, None)
        return self._wrap("numpy", items.tolist(), dtype.str, value.shape if is_array else None)

    def _object(self, value: Any, cls: type) -> _Part:
        if isinstance(value, Enum):
            return self._wrap("enum", value.value, self._classes.name(cls))
        if isinstance(value, SECRET_TYPES):
            secret = self._hide({"_secret_value": value.get_secret_value()})
            return _STARS, self._node("secret", self._classes.name(cls), secret)
        if isinstance(value, BaseModel):
            return self._model(value)
        state = _state_of(value)
        base = next((base for base in BUILTIN_BASES if isinstance(value, base)), None)
        if base is not None and not isinstance(value, OrderedDict | defaultdict):
            kind, inner = "subclass", _as_base(value, base)
        elif base is None and dataclasses.is_dataclass(cls):
            names = [field.name for field in dataclasses.fields(cls)]
            kind, inner = "dataclass", {name: state.pop(name) for name in names if name in state}
        else:
            raise Unsupported(
                f"holds a {cls.__name__}, which cannot be stored. Return plain data, a dataclass "
                "or a pydantic model"
            )
        result, node = self.encode(inner)
        return result, self._node(kind, node, self._classes.name(cls), self._hide(state))

    def _model(self, model: BaseModel) -> _Part:
        cls, extra = type(model), model.model_extra or {}
        state = _without_caches(cls, vars(model))
        names = [name for name, field in cls.model_fields.items() if not field.exclude]
        shown = {name: state.pop(name) for name in names if name in state}
        if shown.keys() & extra.keys():
            raise Unsupported(f"holds a {cls.__name__} with an extra that has a field's name")
        shown |= extra
        unset = tuple(n for n, name in enumerate(shown) if name not in model.model_fields_set)
        if private := model.__pydantic_private__:
            state["__pydantic_private__"] = private
        result, node = self.encode(shown["root"] if isinstance(model, RootModel) else shown)
        name = self._classes.name(cls)
        return result, self._node("model", node, name, self._hide(state), len(extra), unset)

    def _hide(self, state: dict[str, Any]) -> int | None:
        if not state:
            return None
        position = len(self.hidden)
        self.hidden.append(None)
        self.hidden[position], node = self.encode(state)
        return node


def _in_order(items: Iterable[Any]) -> list[Any]:
    kinds = set(map(type, items))
    return sorted(items) if kinds in ({str}, {int}) else sorted(items, key=repr)


def _as_base(value: Any, base: Any) -> Any:
    """The built-in value inside an instance of a subclass, whatever methods that overrides."""
    if base in (str, int, float, bytes, tuple):
        return base.__getnewargs__(value)[0]
    return dict(dict.items(value)) if base is dict else base(base.__iter__(value))


def _state_of(value: Any) -> dict[str, Any]:
    """An object's attributes, from its `__dict__` and its slots."""
    state: Any = object.__getstate__(value)
    attributes, slots = state if isinstance(state, tuple) else (state, None)
    return _without_caches(type(value), {**(attributes or {}), **(slots or {})})


def _without_caches(cls: type, state: dict[str, Any]) -> dict[str, Any]:
    return {
        name: value
        for name, value in state.items()
        if name != "__orig_class__" and not isinstance(getattr(cls, name, None), cached_property)
    }
