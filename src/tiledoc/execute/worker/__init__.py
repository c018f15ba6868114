"""The code that runs in a run's process, including the helpers that a run can call."""
