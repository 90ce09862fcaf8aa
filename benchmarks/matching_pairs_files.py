"""Reads the model-written pairs on which the match rules are tested."""

from pathlib import Path
from typing import NamedTuple

from controller.corroboration.core.matching import Matcher, group

FOLDER = Path(__file__).parent.parent / "tests/controller/corroboration/core/matching/pairs"
RULES = ("exact", "text", "number", "date", "boolean", "answer")
DIFFERENT = ("different", "different_later", "different_last")


class Pair(NamedTuple):
    section: str
    question: str | None
    first: str
    second: str

    def is_joined(self, rule: str) -> bool:
        matcher = Matcher(rule, question=self.question)
        shown = group(matcher, map(matcher.parse, (self.first, self.second)))
        return len(shown) == 2 and len(set(shown.values())) == 1

    def is_ever_joined(self) -> bool:
        """Under any rule, with its question or without."""
        return any(map(self.is_joined, RULES)) or self._replace(question=None).is_joined("answer")


def read_pairs(name: str) -> list[Pair]:
    """A line is `[section]`, `? question`, `first | second` or `# comment`."""
    pairs, section, question = [], "", None
    for line in (FOLDER / f"{name}.txt").read_text(encoding="utf-8").splitlines():
        if line.startswith("["):
            section, question = line.strip("[]"), None
        elif line.startswith("?"):
            question = line[1:].strip() or None
        elif line and not line.startswith("#"):
            pairs.append(Pair(section, question, *line.split(" | ")))
    return pairs
