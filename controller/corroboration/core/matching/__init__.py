"""Decides which values are one finding. It is deterministic, and when unsure keeps values apart."""

from controller.corroboration.core.matching.grouping import MAX_COMPARED, Grouping, group
from controller.corroboration.core.matching.matcher import Form, Matcher, MatchRule
from controller.corroboration.core.matching.rule import MAX_CHARS, Verdict

__all__ = [
    "MAX_CHARS",
    "MAX_COMPARED",
    "Form",
    "Grouping",
    "MatchRule",
    "Matcher",
    "Verdict",
    "group",
]
