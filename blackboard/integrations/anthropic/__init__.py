"""Claude's memory tool, with its files kept on a board."""

from blackboard.integrations.extras import extra

with extra("anthropic"):
    from blackboard.integrations.anthropic.tool import (
        AsyncBlackboardMemoryTool,
        BlackboardMemoryTool,
    )

__all__ = ["AsyncBlackboardMemoryTool", "BlackboardMemoryTool"]
