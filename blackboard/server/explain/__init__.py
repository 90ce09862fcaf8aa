"""Explains why an agent woke, or did not, from the rules that dispatch itself applies."""
