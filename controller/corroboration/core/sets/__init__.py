"""Weighs sets of items, where each source gives its whole list and items do not compete."""
