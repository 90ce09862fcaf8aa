"""The rule "boolean": both values say yes, or both say no."""

import re
from typing import Any

from controller.corroboration.core.matching.rule import Reading, Rule
from controller.corroboration.core.matching.text import as_text
from controller.corroboration.core.matching.tokens import plain

_YES = "yes|true|yeah|yep|correct|affirmative"
_NO = "no|false|nope|incorrect|not true|not correct"
_ALONE = {"y": True, "t": True, "1": True, "n": False, "f": False, "0": False}
# "No one knows", "no-op" and "true north" do not start with a verdict.
_VERDICT = re.compile(
    rf"""["'(]?(?:(?:the\ |my\ )?(?:final\ |short\ )?(?:answer|verdict)(?:\ is:?|:)\ ["']?)?
    (?:(?P<yes>{_YES})|{_NO.replace(" ", "[ ]")})["')]?
    (?:$|[,;:!]|\.(?!\ ?[0-9])|\ [-(]|
    \ (?=(?:because|since|as|it|it's|there|they|this|that|i)\b))""",
    re.VERBOSE,
)
_RESERVATION = re.compile(
    r"\b(?:but|however|although|though|unless|except|only if|if and|maybe|depends|actually|wait)\b"
)
_SECOND_VERDICT = re.compile(
    r"[.,;:!?] (?:(?:and|or|i mean|so) )?(?:(yes|true)|no|false)(?:$|[.,!])"
)
_SENTENCE_END = re.compile(r"[.!?] (?!but\b|however\b|actually\b|wait\b)")


class BooleanRule(Rule):
    def read(self, value: Any) -> Reading | None:
        text = as_text(value)
        verdict = _ALONE.get(text.strip().lower(), read_boolean(text))
        return None if verdict is None else Reading(verdict)


def read_boolean(text: str) -> bool | None:
    """The yes or no that the text starts with. None if it has none, or takes it back."""
    text = " ".join(plain(text).lower().split())
    if (verdict := _VERDICT.match(text)) is None:
        return None
    is_yes = verdict["yes"] is not None
    reason = _SENTENCE_END.split(text[verdict.end() :], maxsplit=1)[0]
    later = _SECOND_VERDICT.finditer(text, verdict.end() - 1)
    if _RESERVATION.search(reason) or any(bool(other[1]) != is_yes for other in later):
        return None
    return is_yes
