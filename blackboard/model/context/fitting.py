"""Fits entries into a budget of tokens, and says how many were left out."""

from collections.abc import Iterable
from itertools import groupby

from blackboard.model.context.lines import HEADINGS, Entry
from blackboard.model.token_counts import estimate_tokens

_MAX_MISSES = 8
"""After this many entries that did not fit, no smaller one is looked for."""
_SMALL_ENTRY_TOKENS = 200
_CHARS_PER_TOKEN = 4


def _cost(text: str) -> int:
    """The estimates of a text's lines, each with one to spare, add up to at least the text's."""
    return estimate_tokens(text) + 1


def _note(left_out: int) -> str:
    return f"({left_out:,} more left out for space.)"


class Selection:
    """The entries that a context has room for. Offer them in order of importance."""

    def __init__(self, budget: int) -> None:
        self.entries: list[Entry] = []
        self.left = budget
        self._budget = budget
        self._costs: list[int] = []
        self._headings: set[int] = set()
        self._misses = 0

    @property
    def is_full(self) -> bool:
        return self._misses >= _MAX_MISSES

    def offer(self, forms: Iterable[Entry]) -> None:
        """Takes the first of one record's forms that fits. A large one gets half the budget."""
        room = min(self.left, max(self._budget // 2, _SMALL_ENTRY_TOKENS))
        for entry in forms:
            headings = {line.heading for line in entry.lines} - self._headings
            texts = [f"\n## {HEADINGS[each]}" for each in headings]
            texts += (f"- {line.text}" for line in entry.lines)
            may_fit = sum(map(len, texts)) <= room * _CHARS_PER_TOKEN
            if may_fit and (cost := sum(map(_cost, texts))) <= room:
                self.entries.append(entry)
                self._costs.append(cost)
                self._headings |= headings
                self.left -= cost
                return
        self._misses += 1

    def finish(self, total: int) -> str:
        """The text, given how many records were in scope. It may drop entries to fit its note."""
        note = ""
        if total > len(self.entries):
            needed = _cost(f"\n{_note(total)}")
            while self.entries and self.left < needed:
                self.entries.pop()
                self.left += self._costs.pop()
            note = _note(total - len(self.entries)) if self.left >= needed else ""
        lines = sorted(line for entry in self.entries for line in entry.lines)
        sections = [
            "\n".join([f"## {HEADINGS[heading]}", *(f"- {line.text}" for line in own)])
            for heading, own in groupby(lines, lambda line: line.heading)
        ]
        return "\n\n".join(filter(None, [*sections, note]))
