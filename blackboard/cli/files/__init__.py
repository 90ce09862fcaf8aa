"""Readers for the files that `import` and `remember` take."""
