"""The search index: text, vectors and graph. It knows nothing of Redis, and can be rebuilt."""
