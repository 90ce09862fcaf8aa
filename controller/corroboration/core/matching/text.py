"""The rule "text": the same words in the same order."""

import re
from typing import Any

from blackboard.model.values import fold_text
from controller.corroboration.core.matching.rule import Reading, Rule

_WORD = re.compile(r"-?\d+(?:[.,]\d+)*|\w+|[^\w\s.,;:!?'\"()-]")


class TextRule(Rule):
    def read(self, value: Any) -> Reading | None:
        words = _WORD.findall(fold_text(value)) if isinstance(value, str) else ()
        return Reading(tuple(words)) if words else None
