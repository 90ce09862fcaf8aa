"""The requests that a server answers, in a module for each feature."""
