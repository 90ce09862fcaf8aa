"""The board as text for a prompt: its lines, and how they are fitted to a budget."""
