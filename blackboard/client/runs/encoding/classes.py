"""Names a class, and finds it again among those that the program has loaded. Imports nothing."""

import dataclasses
import sys
import typing
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cached_property, lru_cache, partial
from typing import Any

from pydantic import BaseModel

from blackboard.client.runs.annotations import closure_classes

BUILTIN_BASES = (str, int, float, bytes, tuple, frozenset, list, dict, set)
"""A subclass of one of these is stored as that, with its attributes."""
FACTORIES = {kind.__name__: kind for kind in (list, dict, set, tuple, int, float, str)}
"""What may be called for a default value, whichever class the stored data names."""


class Unsupported(Exception):
    """A value cannot be stored or rebuilt. The message completes "The result …"."""


def name_of(cls: type) -> str:
    """`module:qualname`. A generic model's is followed by those of its origin and arguments."""
    name = f"{cls.__module__}:{cls.__qualname__}"
    generic = vars(cls).get("__pydantic_generic_metadata__")
    if not (generic and generic["origin"]):
        return name
    if all(isinstance(each, typing.TypeVar) for each in generic["args"]):
        return f"{name}\n{name_of(generic['origin'])}"
    parts = [generic["origin"], *generic["args"]]
    if all(isinstance(part, type) for part in parts):
        return "\n".join([name, *(f"{part.__module__}:{part.__qualname__}" for part in parts)])
    return name


class ClassFinder:
    """Finds the classes in one function's result."""

    def __init__(self, function: Callable[..., Any], annotation: Any) -> None:
        while isinstance(function, partial):
            function = function.func
        self._function = function
        self._annotation = annotation
        self._found: dict[str, type] = {}

    def name(self, cls: type) -> str:
        """Raises `Unsupported` unless a resume will find the class by the name."""
        name = name_of(cls)
        if self._found.get(name) is cls:
            return name
        if cls.__qualname__.startswith(f"{getattr(self._function, '__qualname__', '')}.<locals>."):
            raise Unsupported(
                f"holds a {cls.__name__}, which is defined inside the function, so a resume "
                "would not have it. Define the class outside"
            )
        if self.find(name) is not cls:
            raise Unsupported(
                f"holds a {cls.__name__}, and the program has another class of that name. "
                "Name the right one in the function's return annotation"
            )
        return name

    def find(self, name: str) -> type:
        if name not in self._found:
            cls = next(self._candidates(name), None)
            module, _, qualname = name.partition("\n")[0].partition(":")
            if cls is None:
                raise Unsupported(
                    f"holds a {qualname} of the module {module}, which this program has not "
                    "loaded. Import it first; if it was renamed, keep the old name as an alias"
                )
            if hasattr(cls, "__del__"):
                raise Unsupported(f"holds a {qualname}, which has a __del__ and so is not data")
            self._found[name] = cls
        return self._found[name]

    def is_declared(self, cls: type) -> bool:
        """Whether the function's own code names the class, and not only the stored data."""
        return cls in self._declared

    def _candidates(self, name: str) -> Iterator[type]:
        own, *generic = name.split("\n")
        module, _, qualname = own.partition(":")

        def named(classes: Iterable[type]) -> Iterator[type]:
            return (c for c in classes if c.__qualname__ == qualname and name_of(c) == name)

        yield from named(self._declared)
        if (in_module := _in_module(module, qualname)) is not None:
            yield in_module
        if generic[1:] and issubclass(origin := self.find(generic[0]), BaseModel):
            yield typing.cast(Any, origin)[tuple(map(self.find, generic[1:]))]
        # A class that a function made. If it made several, the last.
        yield from reversed(list(named(_subclasses([object]))))
        # A generic model with type variables for arguments is as good as its origin.
        yield from map(self.find, generic[:1])
        # A class that has moved, as a script's classes do when it is imported.
        family = _subclasses(cls for cls in self._declared if cls.__module__ != "builtins")
        if len(moved := [cls for cls in family if cls.__qualname__ == qualname]) == 1:
            yield moved[0]

    @cached_property
    def _declared(self) -> list[type]:
        roots = dict.fromkeys(_classes_in(self._annotation))
        roots |= dict.fromkeys(closure_classes(self._function).values())
        return list(dict.fromkeys(cls for root in roots for cls in _with_field_classes(root)))


def _in_module(module: str, qualname: str) -> type | None:
    """Reads `vars`, since `getattr` on a module may import."""
    found: Any = sys.modules.get(module)
    for part in qualname.split("."):
        found = None if found is None else _attributes(found).get(part)
    return found if issubclass(type(found), type) else None


def _attributes(holder: Any) -> Any:
    with suppress(AttributeError):
        return object.__getattribute__(holder, "__dict__")
    return {}


def _subclasses(roots: Iterable[type]) -> list[type]:
    """The roots and all their subclasses. Those of one class are in order of definition."""
    found = list(roots)
    seen = set(map(id, found))
    for cls in found:
        children: list[type] = type.__subclasses__(cls)
        new = [each for each in children if id(each) not in seen]
        seen.update(map(id, new))
        found += new
    return found


def _classes_in(annotation: Any) -> Iterator[type]:
    cls = typing.get_origin(annotation) or annotation
    if isinstance(cls, type) and cls is not Any:
        yield cls
    for argument in typing.get_args(annotation):
        yield from _classes_in(argument)


@lru_cache(maxsize=256)
def _with_field_classes(root: type) -> list[type]:
    """A class, the classes of its fields, those of their fields, and so on."""
    found = [root]
    for cls in found:
        for annotation in _field_annotations(cls):
            found += [each for each in dict.fromkeys(_classes_in(annotation)) if each not in found]
    return found


def _field_annotations(cls: type) -> Iterable[Any]:
    if issubclass(cls, BaseModel):
        return [field.annotation for field in cls.model_fields.values()]
    if dataclasses.is_dataclass(cls) or issubclass(cls, dict | tuple):
        with suppress(NameError, TypeError):
            return typing.get_type_hints(cls).values()
    return ()
