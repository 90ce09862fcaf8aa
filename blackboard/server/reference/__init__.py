"""Generates the protocol's reference from the table of operations."""
