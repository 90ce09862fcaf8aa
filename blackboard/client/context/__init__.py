"""What goes into a prompt: a run's facts, and a live message list that stays small."""
