"""Executing runs: the supervisor, the worker, and the helpers that a run sees."""
