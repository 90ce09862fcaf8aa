"""The parsers that we wrote, each with the pieces that its inputs are made of."""

import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple, get_args

from blackboard.cli import parsers
from blackboard.cli.files.observations import ImportOptions, checked_file
from blackboard.model import wire
from blackboard.model.errors import BlackboardError
from blackboard.model.findings import MatchRule
from blackboard.model.limits import Limits
from blackboard.model.operations.observations import Observe
from blackboard.model.triggers import Schedule
from blackboard.model.values import value_key
from controller.corroboration.core.matching import Matcher

ODD = [
    " ",
    "\n",
    "\t",
    "\0",
    "\u0301\u0316",
    "\ufdfa",
    "\uff9e",
    "²",
    "½",
    "٣",
    "ß",
    "💥",
    "\u200b",
]
NUMBERS = ["0", "1", "9", "12", "60", "2026", "1e999", "9" * 30, ".", ",", "-", "+", "/", ":", "%"]
WORDS = [
    "a",
    "not",
    "no",
    "and",
    "is",
    "one",
    "hundred",
    "March",
    "pm",
    "kg",
    "$",
    "(",
    ")",
    "*",
    '"',
]
JSON = ["{", "}", "[", "]", '"', "\\", ":", ",", "null", "NaN", '"a"', '"\\ud800"', '{"a":']


class Parser(NamedTuple):
    parse: Callable[[str], object]
    pieces: list[str]
    errors: type[Exception] = BlackboardError
    """What it raises for a bad input. Anything else is a crash."""
    templates: tuple[str, ...] = ("{}",)
    """Valid input around the text, so that it reaches the deeper checks."""


def _match(rule):
    matcher = Matcher(rule)
    known = matcher.parse("12 March 2026")
    return lambda text: matcher.compare(matcher.parse(text), known)


def _cron(text):
    Schedule.of(cron=text, tz="America/New_York").require_ticks()


def _import(text):
    with tempfile.TemporaryDirectory() as folder:
        (file := Path(folder, "file")).write_bytes(text.encode())
        with checked_file(file, ImportOptions(), Limits()) as checked:
            return list(checked.batches())


def _wire(text):
    try:
        params = wire.decode(text)
    except ValueError:
        return None  # The session answers with a parse error.
    request = Observe.parse(params, Limits())
    request.reject_credentials("a", "")
    return value_key(request.value)


_TIMES = [*NUMBERS, *ODD, "s", "h", "ms", "e", "T", "Z", "March", "pm", "CST", "ago"]
_ROW = '{"source": "a", "subject": "s", "attribute": "a", "value": {}}'
_PARAMS = '{"subject": "s", "attribute": "a", "value": {}}'
PARSERS = {
    **{
        f"match {rule}": Parser(_match(rule), [*NUMBERS, *WORDS, *ODD])
        for rule in get_args(MatchRule)
    },
    "cron": Parser(
        _cron,
        [*NUMBERS, *ODD, "*", "#", "L", "W", "SUN", "FEB", "31"],
        templates=("{}", "{} * * * *", "0 2 {} 2 *", "*/15 2 * 3 {}"),
    ),
    "duration": Parser(parsers.parse_duration, _TIMES, ValueError),
    "fraction": Parser(parsers.parse_fraction, _TIMES, ValueError),
    "time": Parser(parsers.parse_time, _TIMES, ValueError),
    "moment": Parser(parsers.parse_at, _TIMES, ValueError),
    "import": Parser(
        _import,
        [*NUMBERS, *JSON, *ODD, ";", "|", "#", "\r", "```", "source", "=", "\ufeff"],
        templates=(
            "{}",
            "source,subject,value\na,s,{}",
            "source,subject,value,confidence\na,s,v,{}",
            "source,subject,value,observed_at\na,s,v,{}",
            _ROW,
        ),
    ),
    "wire": Parser(
        _wire,
        [*NUMBERS, *JSON, *ODD, "sk-", "password=", "://", "@", "Bearer ", "eyJ"],
        templates=("{}", _PARAMS, _PARAMS.replace("{}", '"{}"')),
    ),
}


def run(parser, template, text):
    """Raises unless the parser gives a result, or its own kind of error with a message."""
    try:
        parser.parse(template.replace("{}", text))
    except parser.errors as error:
        assert str(error)
