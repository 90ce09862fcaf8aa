"""The types that are stored as one JSON text or number."""

import base64
import ipaddress
from collections.abc import Callable
from datetime import date, timedelta
from decimal import Decimal
from fractions import Fraction
from pathlib import PosixPath, PurePosixPath, PureWindowsPath, WindowsPath
from typing import Any, NamedTuple
from uuid import UUID

from pydantic import AnyHttpUrl, AnyUrl, HttpUrl, TypeAdapter
from pydantic_core import to_jsonable_python

from blackboard.model.values import BINARY_PREFIX


class Scalar(NamedTuple):
    type: type
    write: Callable[[Any], Any]
    read: Callable[[Any], Any]


def _write_bytes(data: bytes) -> str:
    """As text where it is text, so that people can read it."""
    text = data.decode(errors="replace")
    if "\ufffd" in text or "\0" in text or text.startswith(BINARY_PREFIX):
        return BINARY_PREFIX + base64.b64encode(data).decode()
    return text


def _read_bytes(text: str) -> bytes:
    if text.startswith(BINARY_PREFIX):
        return base64.b64decode(text.removeprefix(BINARY_PREFIX))
    return text.encode()


_BUILT_FROM_TEXT = (
    float, complex, Decimal, Fraction, UUID,
    PosixPath, PurePosixPath, PureWindowsPath, WindowsPath,
    ipaddress.IPv4Address, ipaddress.IPv4Network, ipaddress.IPv4Interface,
    ipaddress.IPv6Address, ipaddress.IPv6Network, ipaddress.IPv6Interface,
    AnyUrl, AnyHttpUrl, HttpUrl,
)  # fmt: skip

SCALARS = {
    scalar.type.__name__: scalar
    for scalar in (
        *(Scalar(kind, str, kind) for kind in _BUILT_FROM_TEXT),
        Scalar(bytes, _write_bytes, _read_bytes),
        Scalar(bytearray, _write_bytes, lambda text: bytearray(_read_bytes(text))),
        Scalar(date, date.isoformat, date.fromisoformat),
        Scalar(timedelta, to_jsonable_python, TypeAdapter(timedelta).validate_python),
    )
}
