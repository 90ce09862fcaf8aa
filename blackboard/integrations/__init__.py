"""Adapters for other tools. Each needs its own extra, and uses the public client."""
