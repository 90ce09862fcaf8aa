"""Decides which finding each of a topic's wordings belongs to. Reads only look it up."""

from controller.corroboration.core.wordings.exact import ExactGrouper
from controller.corroboration.core.wordings.matched import RuleGrouper
from controller.corroboration.core.wordings.regrouping import Regrouping, Wordings, grouper_for

__all__ = ["ExactGrouper", "Regrouping", "RuleGrouper", "Wordings", "grouper_for"]
