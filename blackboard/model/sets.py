"""Gives sets one order in JSON. Python's own order differs from one process to the next."""

import dataclasses
import json
from collections import deque
from collections.abc import Iterator, Mapping
from typing import Any

from pydantic import BaseModel, RootModel


def sort_sets(value: Any, dumped: Any) -> Any:
    """Returns `dumped`, the JSON form of `value`, with each list sorted that stands for a set."""
    if isinstance(value, RootModel):
        return sort_sets(value.root, dumped)
    if not isinstance(dumped, list | dict) or not dumped:
        return dumped
    result = dumped.copy()
    for place, part in _parts(value, dumped):
        result[place] = sort_sets(part, dumped[place])
    is_set = isinstance(value, set | frozenset) and isinstance(result, list)
    return sorted(result, key=_sort_key) if is_set else result


def sets_in(value: Any, dumped: Any) -> Iterator[set[Any] | frozenset[Any]]:
    """Yields the outermost sets in `value`, whose JSON form is `dumped`."""
    if isinstance(value, RootModel):
        yield from sets_in(value.root, dumped)
    elif isinstance(value, set | frozenset):
        yield value
    else:
        for place, part in _parts(value, dumped):
            yield from sets_in(part, dumped[place])


def _parts(value: Any, dumped: Any) -> Iterator[tuple[Any, Any]]:
    """Pairs each index or key of `dumped` with the part of `value` that it came from."""
    if isinstance(dumped, list) and isinstance(value, list | tuple | deque | set | frozenset):
        yield from zip(range(len(dumped)), value, strict=False)
    elif isinstance(dumped, dict) and isinstance(value, Mapping):
        for key, part in zip(dumped, value.values(), strict=False):
            yield key, value.get(key, part)
    elif isinstance(dumped, dict) and (
        isinstance(value, BaseModel) or dataclasses.is_dataclass(value)
    ):
        declared = getattr(value, "__pydantic_fields__", {})
        names = {field.serialization_alias: name for name, field in declared.items()}
        for key in dumped:
            yield key, getattr(value, names.get(key, key), None)


def _sort_key(item: Any) -> tuple[int, Any]:
    if type(item) in (int, float):
        return 0, item
    return (1, item) if isinstance(item, str) else (2, json.dumps(item, sort_keys=True))
