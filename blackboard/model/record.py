"""What all results have in common."""

from datetime import UTC, datetime, timedelta
from typing import Generic, TypeVar

from pydantic import BaseModel, ConfigDict

T = TypeVar("T")

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)


class Frozen(BaseModel):
    """A result. Fields that a later server adds are ignored, so that old clients go on."""

    # Not deferred: before 2.14, pydantic cannot dump a model that it has met only inside another.
    model_config = ConfigDict(frozen=True)


class Page(Frozen, Generic[T]):
    """Part of a listing. It may be empty and still have a `next`."""

    items: list[T]
    next: str | None = None
    """Pass it as `page` to go on; null at the end."""


def from_micros(micros: int) -> datetime:
    """The moment of a stored time. Times are stored as microseconds since 1970."""
    return _EPOCH + _MICROSECOND * micros


def to_micros(moment: datetime) -> int:
    return (moment - _EPOCH) // _MICROSECOND
