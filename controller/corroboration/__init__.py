"""Corroboration: from observations to findings."""
