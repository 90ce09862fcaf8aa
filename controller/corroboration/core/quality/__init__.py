"""Measures a board against known right values: `evaluate` scores it, `certify` sets a threshold."""

from controller.corroboration.core.quality.binomial import Interval
from controller.corroboration.core.quality.certificate import Audit, Certificate, certify
from controller.corroboration.core.quality.evaluation import Evaluation, Outcome, evaluate

__all__ = ["Audit", "Certificate", "Evaluation", "Interval", "Outcome", "certify", "evaluate"]
