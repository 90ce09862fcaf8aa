"""LangGraph's checkpoints and its long-term store, kept on a board."""

from blackboard.integrations.extras import extra

with extra("langgraph"):
    from blackboard.integrations.langgraph.saver import BlackboardSaver
    from blackboard.integrations.langgraph.store import BlackboardStore

__all__ = ["BlackboardSaver", "BlackboardStore"]
