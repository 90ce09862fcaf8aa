"""Matches values to a policy's choices, where one of the two is written as text.

A table's cells and a command's arguments are always text, so `1` there must count as the choice 1.
"""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple

from blackboard.model.values import value_key

_BOOLEAN_WORDS = {
    True: ("true", "t", "yes", "y", "1", "wahr", "vrai", "verdadero"),
    False: ("false", "f", "no", "n", "0", "falsch", "faux", "falso"),
}
_MAX_DECIMALS = 6


class Choices(NamedTuple):
    values: Mapping[str, Any]
    """Each choice, by its key."""
    spellings: Mapping[str, str]
    """For the key of another spelling of a choice, the key of that choice."""

    def key_of(self, value: Any) -> str | None:
        """The key of the choice that the value counts as, if any."""
        key = value_key(value)
        return key if key in self.values else self.spellings.get(key)


def choices_of(choices: Sequence[Any] | None) -> Choices:
    return _choices_from_json(json.dumps(choices or []))


@lru_cache(maxsize=256)
def _choices_from_json(text: str) -> Choices:
    values = {value_key(choice): choice for choice in json.loads(text)}
    spellings = {}
    # Booleans go first, so that a number wins "1" when both are choices.
    for key, choice in sorted(values.items(), key=lambda item: type(item[1]) is not bool):
        for other in map(value_key, _other_spellings(choice)):
            if other not in values:
                spellings[other] = key
    return Choices(values, spellings)


def _other_spellings(choice: Any) -> Iterator[Any]:
    if isinstance(choice, str):
        # Only its exact spelling: the text "1.10" may be a version, which is not 1.1.
        with suppress(ValueError, RecursionError):
            typed = json.loads(choice.lower())
            if isinstance(typed, int | float) and json.dumps(typed) == choice.lower():
                yield typed
    elif isinstance(choice, bool):
        yield from _BOOLEAN_WORDS[choice]
    elif isinstance(choice, int | float):
        for numeral in _numerals(choice):
            yield from (numeral, "+" + numeral) if choice > 0 else (numeral,)
    else:
        yield json.dumps(choice, ensure_ascii=False)
        yield json.dumps(choice, ensure_ascii=False, separators=(",", ":"))


def _numerals(number: float) -> Iterator[str]:
    yield str(number)
    if abs(number) >= 2**53:
        return
    for decimals in range(_MAX_DECIMALS + 1):
        numeral = f"{number:.{decimals}f}"
        # "1.000" and "1,000" may both mean a thousand.
        is_ambiguous = decimals == 3 and abs(number) >= 1
        if float(numeral) == number and not is_ambiguous:
            yield from (numeral, numeral.replace(".", ","))
