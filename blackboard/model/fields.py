"""The field types of requests.

Sizes are checked against the `Limits` passed as pydantic's validation context. The gateway passes
its own. A client passes none, and checks only that the input can be sent.
"""

import dataclasses
import math
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone
from typing import Annotated, Any, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    Field,
    Secret,
    SecretBytes,
    SecretStr,
    StrictInt,
    ValidationInfo,
)
from pydantic_core import PydanticCustomError, PydanticSerializationError, to_json
from pydantic_core import to_jsonable_python as to_jsonable

from blackboard.model.limits import MAX_NESTING, Limits
from blackboard.model.sets import sort_sets

T = TypeVar("T")

MAX_SECONDS = 100 * 365 * 86_400
MAX_SEQ = 2**48
SECRET_TYPES = (SecretStr, SecretBytes, Secret)
# Python's parser and ours reject longer integers, so one could be stored but never read back.
_MAX_INTEGER = 10**4000


def field_error(message: str) -> PydanticCustomError:
    """The error for a validator to raise. `message` follows the field's name: "must be ..."."""
    return PydanticCustomError("invalid", "{message}", {"message": message})


def over_limit(limit: str, message: str) -> PydanticCustomError:
    """The error for a validator to raise when the input exceeds one of the `Limits`."""
    return PydanticCustomError("limit", "{message}", {"message": message, "limit": limit})


def _check_unicode(text: str) -> None:
    if not text.isascii():
        try:
            text.encode()
        except UnicodeEncodeError:
            raise field_error("holds a lone surrogate, which is not valid Unicode") from None


def is_plain_name(name: object, limits: Limits) -> bool:
    """A quick test. A name that fails it may still be a valid `Name`."""
    is_text = type(name) is str and name.isascii() and not name.isspace()
    return is_text and 0 < len(str(name)) <= limits.name_chars


def _identifier(limit: str) -> AfterValidator:
    def check(text: str, info: ValidationInfo) -> str:
        if not text or text.isspace():
            raise field_error("must not be empty")
        if not text.isascii():
            _check_unicode(text)
        if (limits := info.context) is not None and len(text) > getattr(limits, limit):
            raise over_limit(limit, f"is {len(text):,} characters long")
        return text

    return AfterValidator(check)


def _check_size(value: Any, limits: Limits | None) -> None:
    if limits is None or (isinstance(value, str) and len(value) * 6 + 2 <= limits.value_bytes):
        return
    if (size := len(to_json(value))) > limits.value_bytes:
        raise over_limit("value_bytes", f"takes {size:,} bytes as JSON")


def _validate_text(text: str, info: ValidationInfo) -> str:
    _check_unicode(text)
    _check_size(text, info.context)
    return text


def _to_plain_json(value: Any, max_depth: int, convert: Callable[[Any], Any]) -> Any:
    """Converts the value to plain JSON types, nested at most `max_depth` levels deep."""
    kind = type(value)
    if kind is str:
        _check_unicode(value)
    elif kind is int:
        if abs(value) >= _MAX_INTEGER:
            raise field_error("holds an integer of over 4,000 digits; send it as text")
    elif kind is float:
        if not math.isfinite(value):
            raise field_error(f"holds {value}, which JSON cannot carry; send null or text")
    elif isinstance(value, list | tuple | dict):
        if max_depth == 0:
            raise over_limit("nesting", "is nested too deeply")
        if isinstance(value, dict):
            return _to_plain_object(value, max_depth - 1, convert)
        return [_to_plain_json(item, max_depth - 1, convert) for item in value]
    elif value is not None and kind is not bool:
        return sort_sets(value, _to_plain_json(convert(value), max_depth, convert))
    return value


def _to_plain_object(
    value: dict[Any, Any], max_depth: int, convert: Callable[[Any], Any]
) -> dict[str, Any]:
    plain = {_to_key(key): _to_plain_json(item, max_depth, convert) for key, item in value.items()}
    if len(plain) < len(value):
        raise field_error("holds two keys that are the same as text, so one would be lost")
    return plain


def _to_key(key: Any) -> str:
    text: str = key if type(key) is str else next(iter(_jsonable({key: None})))
    _check_unicode(text)
    return text


def _from_numpy(value: Any) -> Any:
    if type(value).__module__ != "numpy" or getattr(value, "dtype", None) is None:
        raise TypeError
    # As Python's own types, times would be bare numbers.
    return value.astype(str).tolist() if value.dtype.kind in "mM" else value.tolist()


def _jsonable(value: Any, *, whole: bool = False) -> Any:
    try:
        return to_jsonable(value, fallback=_from_numpy, serialize_as_any=whole)
    except (PydanticSerializationError, TypeError, ValueError):
        raise field_error(
            f"holds a {type(value).__name__}, which is not JSON; "
            "give JSON types, a dataclass or a pydantic model"
        ) from None


def _holds_secret(value: Any) -> bool:
    """Whether its JSON would show stars."""
    parts: Collection[Any] = ()
    if isinstance(value, BaseModel):
        fields = type(value).model_fields
        parts = [part for name, part in value if name not in fields or not fields[name].exclude]
    elif dataclasses.is_dataclass(value):
        parts = [getattr(value, field.name, None) for field in dataclasses.fields(value)]
    elif isinstance(value, Mapping):
        parts = value.values()
    elif isinstance(value, list | tuple | set | frozenset):
        parts = value
    return isinstance(value, SECRET_TYPES) or any(map(_holds_secret, parts))


def _jsonable_without_loss(value: Any) -> Any:
    converted = _jsonable(value, whole=True)
    if _holds_secret(value):
        raise field_error(
            "holds a secret, which would come back as stars. Leave it out, or return it from a "
            "step, which keeps it from viewers"
        )
    return converted


def _validate_replayed(value: Any, info: ValidationInfo) -> Any:
    return _validate_value(value, info, _jsonable_without_loss)


def _validate_value(
    value: Any, info: ValidationInfo, convert: Callable[[Any], Any] = _jsonable
) -> Any:
    limits: Limits | None = info.context
    if type(value) is str and value.isascii():
        _check_size(value, limits)
        return value
    # The size check is much faster than the conversion, which reports anything that is not JSON.
    with suppress(PydanticSerializationError):
        _check_size(value, limits)
    return _to_plain_json(value, limits.nesting if limits else MAX_NESTING, convert)


def _to_list(items: Any, info: ValidationInfo) -> Any:
    if isinstance(items, str):
        return [items]
    if isinstance(items, Iterator):
        return list(items)
    limits: Limits | None = info.context
    if limits and isinstance(items, list) and len(items) > limits.list_items:
        raise over_limit("list_items", f"has {len(items):,} items")
    return items


def _to_seconds(duration: Any) -> Any:
    return duration.total_seconds() if isinstance(duration, timedelta) else duration


def _with_offset(moment: datetime) -> datetime:
    utc = _to_utc(moment)
    offset = (moment if moment.tzinfo else moment.astimezone()).utcoffset() or timedelta()
    # JSON has no form for the seconds in a historical offset.
    return utc if offset.seconds % 60 else utc.astimezone(timezone(offset))


def _to_utc(moment: datetime) -> datetime:
    # A naive datetime is local time, as elsewhere in Python.
    try:
        return moment.astimezone(UTC)
    except (OverflowError, ValueError, OSError):
        raise field_error("is out of range") from None


def _check_seq_range(at: Any) -> Any:
    if isinstance(at, int) and not 0 <= at <= MAX_SEQ:
        raise field_error(f"must be a time, or a seq from 0 to {MAX_SEQ}")
    return at


Name = Annotated[str, Field(strict=True), _identifier("name_chars")]
"""A name or an id."""

Subject = Annotated[str, Field(strict=True), _identifier("subject_chars")]

Text = Annotated[str, Field(strict=True), AfterValidator(_validate_text)]
"""Free text, with the same size limit as a value."""

Value = Annotated[Any, AfterValidator(_validate_value)]
"""Any JSON. Pydantic models, dataclasses, dates and the like are turned into JSON first."""

ReplayedValue = Annotated[Any, AfterValidator(_validate_replayed)]
"""A `Value` that a program reads back. It keeps a subclass's fields, and refuses a secret."""

Items = Annotated[list[T], BeforeValidator(_to_list)]
"""A list of limited length. A single string is taken as a list of one."""

Share = Annotated[float, Field(strict=True, ge=0, le=1, allow_inf_nan=False)]

Seconds = Annotated[
    float,
    Field(strict=True, ge=0, le=MAX_SECONDS, allow_inf_nan=False),
    BeforeValidator(_to_seconds),
]
"""Seconds or a `timedelta`, zero included."""

Duration = Annotated[
    float,
    Field(strict=True, gt=0, le=MAX_SECONDS, allow_inf_nan=False),
    BeforeValidator(_to_seconds),
]
"""Seconds or a `timedelta`, above zero."""

Time = Annotated[datetime, AfterValidator(_to_utc)]
LocalTime = Annotated[datetime, AfterValidator(_with_offset)]
"""A time that keeps its offset from UTC, so that its day is known."""

At = Annotated[StrictInt | Time, BeforeValidator(_check_seq_range)]
"""A point in a board's history: a `seq`, or a commit time."""
