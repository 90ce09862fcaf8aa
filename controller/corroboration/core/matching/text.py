"""The rule "text": the same words in the same order."""

import json
import re
from typing import Any

from controller.corroboration.core.matching.rule import Reading, Rule
from controller.corroboration.core.matching.tokens import PUNCTUATION, Token, is_article, tokenize

_THOUSANDS = re.compile(r"[-+]?[1-9][0-9]{0,2}(?:,[0-9]{3})+(?:\.[0-9]+)?")


class TextRule(Rule):
    def read(self, value: Any) -> Reading | None:
        words = words_of(tokenize(as_text(value)))
        return Reading(words) if words else None


def as_text(value: Any) -> str:
    """Text, a number or a boolean as it is written. Any other value is empty."""
    if isinstance(value, str):
        return value
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
        return str(int(value))
    return json.dumps(value) if isinstance(value, int | float) and abs(value) < 1e300 else ""


def words_of(tokens: list[Token]) -> str:
    """The words and symbols, without punctuation and articles."""
    words = []
    is_quoted = False
    for at, (word, _, is_attached) in enumerate(tokens):
        if word in PUNCTUATION:
            if word in "'\"":
                after_digit = is_attached and at > 0 and tokens[at - 1].word[-1].isdigit()
                if after_digit and not is_quoted:
                    words.append(word)  # Feet or inches.
                else:
                    is_quoted = not is_quoted
        elif "," in word and _THOUSANDS.fullmatch(word):
            words.append(word.replace(",", ""))
        elif not is_article(tokens, at):
            words.append(word.replace("'", ""))
    return " ".join(words)
