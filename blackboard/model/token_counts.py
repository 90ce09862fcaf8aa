"""Counts tokens without a model's own tokenizer, and truncates text to fit."""

import re
from collections.abc import Callable

TokenCounter = Callable[[str], int]

_PIECES = re.compile(r"[A-Za-z]{1,4}|[0-9]{1,2}|\S")


def estimate_tokens(text: str) -> int:
    """An estimate that errs high: a token for every 4 letters, 2 digits or other character."""
    pieces = len(_PIECES.findall(text))
    return max(pieces + (len(text.encode()) - len(text)) // 2, (len(text) + 3) // 4)


def truncate(text: str, fits: Callable[[str], bool]) -> str | None:
    """Returns the text if it fits, else its longest prefix that fits with "…", else None."""
    if fits(text):
        return text
    low, high = 0, len(text) - 1
    while low < high:
        middle = (low + high + 1) // 2
        low, high = (middle, high) if fits(text[:middle] + "…") else (low, middle - 1)
    return text[:low] + "…" if low else None


def truncate_tokens(text: str, max_tokens: int, count: TokenCounter) -> str | None:
    return truncate(text, lambda prefix: count(prefix) <= max_tokens)
