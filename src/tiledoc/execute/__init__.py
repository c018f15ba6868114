"""Executing runs: finding GPUs, scheduling jobs on them, and making records."""
