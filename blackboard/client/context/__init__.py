"""Prompt building: context from a run's facts, and a message list within a token budget."""
