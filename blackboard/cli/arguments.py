"""Types of arguments and options: `click.option("--ttl", type=DURATION)`."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

from blackboard.cli import spelling

if TYPE_CHECKING:
    _ParamType = click.ParamType[Any]
else:
    _ParamType = click.ParamType  # It is not generic in every version that we run on.


class _Spelled(_ParamType):
    def __init__(self, name: str, read: Callable[[str], Any]) -> None:
        self.name = name
        self._read = read

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if not isinstance(value, str):
            return value
        try:
            return self._read(value)
        except ValueError as error:
            self.fail(f'"{value}" {error}.', param, ctx)


DURATION = _Spelled("duration", spelling.read_seconds)
"""Seconds, from `90`, `15m` or `7d`."""

SHARE = _Spelled("share", spelling.read_share)
"""0 to 1, from `0.8` or `80%`."""

TIME = _Spelled("time", spelling.read_time)

ZONE = _Spelled("zone", spelling.read_zone)

MOMENT = _Spelled("moment", spelling.read_moment)
"""For `at=`: a `seq`, a time, or an age such as `10m`."""

JSON = _Spelled("json", spelling.read_json)

at_option = click.option(
    "--at", type=MOMENT, help="As it was at a seq (42), a time (2026-03-31T14:05) or an age (10m)."
)

typed_option = click.option(
    "--typed", is_flag=True, help="Read the value as JSON (7, true, [1, 2]), not as text."
)
"""Gives the body `typed`, for `read_value`."""


def read_value(text: str, typed: bool) -> Any:
    """A value from the command line. It is text, as in an imported cell, unless `typed`."""
    return JSON.convert(text, None, click.get_current_context(silent=True)) if typed else text


subject_filter = click.option("--subject", metavar="PATTERN", help="Only these; * is a wildcard.")
attribute_filter = click.option("--attribute", metavar="PATTERN", help="Only these attributes.")
