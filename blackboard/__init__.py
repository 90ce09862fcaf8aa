"""A coordination server for AI agents."""
