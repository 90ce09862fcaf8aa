"""An agent and a judge that use a model at any OpenAI-compatible endpoint. No extra is needed."""

from blackboard.integrations.openai.agent import ModelAgent
from blackboard.integrations.openai.endpoint import ModelError
from blackboard.integrations.openai.judge import ModelJudge

__all__ = ["ModelAgent", "ModelError", "ModelJudge"]
