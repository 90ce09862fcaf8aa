"""Parameter types and common options: `click.option("--ttl", type=DURATION)`."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

import click

from blackboard.cli import parsers

if TYPE_CHECKING:
    _ParamType = click.ParamType[Any]
else:
    _ParamType = click.ParamType  # It is not generic in every version that we run on.


F = TypeVar("F", bound=Callable[..., Any])


class _ParsedType(_ParamType):
    def __init__(self, name: str, parse: Callable[[str], Any]) -> None:
        self.name = name
        self._parse = parse

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if not isinstance(value, str):
            return value
        try:
            return self._parse(value)
        except ValueError as error:
            self.fail(f'"{value}" {error}.', param, ctx)


DURATION = _ParsedType("duration", parsers.parse_duration)
FRACTION = _ParsedType("fraction", parsers.parse_fraction)
TIME = _ParsedType("time", parsers.parse_time)
TIMEZONE = _ParsedType("zone", parsers.parse_timezone)
_AT = _ParsedType("moment", parsers.parse_at)
JSON = _ParsedType("json", parsers.parse_json)

at_option = click.option(
    "--at", type=_AT, help="Read as of a seq (42), a time (2026-03-31T14:05) or an age (10m)."
)

given_option = click.option(
    "--given",
    multiple=True,
    metavar="ID",
    help='A finding that it rests on, as "blackboard topic" shows. May be repeated.',
)
typed_option = click.option(
    "--typed", is_flag=True, help="Read the value as JSON (7, true, [1, 2]), not as text."
)
"""Passes `typed` to the command, for `parse_value`."""


def parse_value(text: str, typed: bool) -> Any:
    """A value from the command line. It is text, as in an imported cell, unless `typed`."""
    return JSON.convert(text, None, click.get_current_context(silent=True)) if typed else text


subject_filter = click.option("--subject", metavar="PATTERN", help="Filter; * is a wildcard.")
attribute_filter = click.option("--attribute", metavar="PATTERN", help="Filter; * is a wildcard.")
source_filter = click.option("--source", help="Only what this source wrote.")
namespace_filter = click.option("--namespace", help="Only this namespace.")

MEMORY_KIND = click.Choice(["semantic", "episodic", "procedural"])


def topic_arguments(body: F) -> F:
    return click.argument("subject")(click.argument("attribute")(body))
