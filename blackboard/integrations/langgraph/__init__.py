"""LangGraph's checkpoints and its long-term store, kept on a board."""

from blackboard.integrations.extras import extra

with extra("langgraph"):
    from blackboard.integrations.langgraph.saver import BlackboardSaver

__all__ = ["BlackboardSaver"]
