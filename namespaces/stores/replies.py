"""Helpers for reading Redis's replies."""

from collections.abc import Iterator, Sequence
from typing import Any


def pairs(flat: Sequence[Any]) -> Iterator[tuple[Any, Any]]:
    """Pairs up a flat reply, such as HGETALL's `[field, value, field, value, ...]`."""
    return zip(flat[::2], flat[1::2], strict=True)
