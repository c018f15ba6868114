"""Reads a diagram's YAML into a checked spec."""
