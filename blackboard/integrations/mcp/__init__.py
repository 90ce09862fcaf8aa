"""A board as tools of the Model Context Protocol."""

from blackboard.integrations.extras import extra

with extra("mcp"):
    from blackboard.integrations.mcp.server import http_transport, serve_stdio
    from blackboard.integrations.mcp.tasks import task_meta

__all__ = ["http_transport", "serve_stdio", "task_meta"]
