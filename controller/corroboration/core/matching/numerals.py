"""Reads a number that is written in digits or in English words."""

import re
from decimal import Context, Decimal

from controller.corroboration.core.matching.tokens import Token, word_at

_MAX_NUMERAL_CHARS = 60
EXACT = Context(prec=4 * _MAX_NUMERAL_CHARS)
"""Arithmetic that does not round a numeral. The default keeps only 28 digits."""

_BELOW_TWENTY = """zero one two three four five six seven eight nine ten eleven twelve thirteen
    fourteen fifteen sixteen seventeen eighteen nineteen"""
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
NUMBER_WORDS = {word: n for n, word in enumerate(_BELOW_TWENTY.split())} | {
    word: 10 * n for n, word in enumerate(_TENS.split(), 2)
}
MAGNITUDES = {"dozen": 12, "hundred": 100, "thousand": 10**3, "lakh": 10**5, "crore": 10**7} | {
    "million": 10**6, "mn": 10**6, "billion": 10**9, "bn": 10**9, "trillion": 10**12,
}  # fmt: skip

_PLAIN = re.compile(r"[-+]?(?:[0-9]+(?:\.[0-9]+)?|\.[0-9]+)(?:e[-+]?[0-9]{1,3})?")
_COMMA_GROUPS = re.compile(
    r"[-+]?[1-9][0-9]{0,2}(?:(?:,[0-9]{3})*|(?:,[0-9]{2})*),[0-9]{3}(?:\.[0-9]+)?"
)
_DECIMAL_COMMA = re.compile(r"[-+]?(?:[0-9]+|[1-9][0-9]{0,2}(?:\.[0-9]{3})+),[0-9]{1,2}")
_FRACTION = re.compile(r"(-?[0-9]{1,3})/([1-9][0-9]{0,3})")


def numeral(word: str) -> Decimal | None:
    """`1200`, `1,200.50`, `1.200,50`, `1e3` or `3/4`."""
    if len(word) > _MAX_NUMERAL_CHARS or not word[-1:].isdigit():
        return None
    if _PLAIN.fullmatch(word):
        return Decimal(word)
    if _COMMA_GROUPS.fullmatch(word):
        return Decimal(word.replace(",", ""))
    if _DECIMAL_COMMA.fullmatch(word):
        return Decimal(word.replace(".", "").replace(",", "."))
    # 120/80 is no fraction, and not 90/60.
    if (fraction := _FRACTION.fullmatch(word)) and int(fraction[1]) < int(fraction[2]):
        return EXACT.divide(Decimal(fraction[1]), Decimal(fraction[2]))
    return None


def read_number(tokens: list[Token], at: int) -> tuple[Decimal, int] | None:
    """The number that starts at a token, and the position after it."""
    if word_at(tokens, at) in NUMBER_WORDS:
        number, at = _read_words(tokens, at)
    elif (digits := numeral(word_at(tokens, at))) is not None:
        number, at = digits, at + 1
    else:
        return None
    if [token.word for token in tokens[at : at + 3]] == ["and", "a", "half"] and 0 < number < 100:
        number, at = number + Decimal("0.5"), at + 3
    if "/" in word_at(tokens, at) and (part := numeral(word_at(tokens, at))) and 0 < part < 1:
        number, at = EXACT.add(number, part.copy_sign(number)), at + 1
    for _ in range(2):  # "3 hundred thousand"
        if magnitude := MAGNITUDES.get(word_at(tokens, at)):
            number, at = EXACT.multiply(number, magnitude), at + 1
    return number, at


def _read_words(tokens: list[Token], at: int) -> tuple[Decimal, int]:
    """Stops where the words no longer make one number, as in "one two" or "five and six"."""
    total = group = 0
    room, largest = 100, 10**15
    end = at
    while word := word_at(tokens, at):
        if word in NUMBER_WORDS and NUMBER_WORDS[word] < room:
            group += NUMBER_WORDS[word]
            room = 10 if NUMBER_WORDS[word] >= 20 else 0
        elif word in ("hundred", "dozen") and 0 < group < 100:
            group, room = group * MAGNITUDES[word], 100
        elif group and 1000 <= MAGNITUDES.get(word, 0) < largest:
            largest = MAGNITUDES[word]
            total, group, room = total + group * largest, 0, 100
        elif at == end and (word == "-" or (word == "and" and room == 100)):
            at += 1
            continue
        else:
            break
        end = at = at + 1
    return Decimal(total + group), end
