"""Adapters for other tools. Each needs its own extra, and stands on the public client."""
