"""Runs in Redis. `items.py` describes the layout."""
