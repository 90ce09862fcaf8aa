"""Descriptions of the protocol, made from the table of operations."""
