"""A run, as its holder sees it."""
