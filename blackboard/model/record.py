"""The base class of results, pages of results, and stored times."""

from datetime import UTC, datetime, timedelta
from functools import lru_cache
from typing import Generic, TypeVar

from pydantic import BaseModel, ConfigDict

T = TypeVar("T")

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)


class Frozen(BaseModel):
    """An immutable result. Unknown fields are ignored, so a client can read a newer server's."""

    # No `defer_build`: pydantic before 2.14, which CrewAI pins, cannot dump a nested model with it.
    model_config = ConfigDict(frozen=True)


class Page(Frozen, Generic[T]):
    """One page of a listing. It may be empty and still have a `next`."""

    items: list[T]
    next: str | None = None
    """Pass it as `page` to get the next page. Null on the last page."""


@lru_cache(maxsize=64)  # All the records of one script have the same time.
def from_micros(micros: int) -> datetime:
    """Converts a stored time, in microseconds since 1970, to a datetime."""
    return _EPOCH + _MICROSECOND * micros


def to_micros(moment: datetime) -> int:
    return (moment - _EPOCH) // _MICROSECOND
