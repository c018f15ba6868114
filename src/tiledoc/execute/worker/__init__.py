"""The inside of a run's process, and the helpers that a run sees."""
