"""CrewAI's memory, kept on a board."""

from blackboard.integrations.extras import extra

with extra("crewai"):
    from blackboard.integrations.crewai.storage import BlackboardStorage

__all__ = ["BlackboardStorage"]
