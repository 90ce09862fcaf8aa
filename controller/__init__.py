"""The coordinator: pure decisions, and the loop that commits them."""
